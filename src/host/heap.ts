/**
 * By default V8 lets a busy heap grow to four times what is live before it collects. The engine makes garbage fast
 * and keeps little, so it trades a few more collections for half the memory.
 */
export const HEAP_FLAG = '--heap-growing-percent=50'
