/** By default V8 lets a busy heap grow to four times what is live, and a load then takes over 300 MB. */
export const HEAP_FLAGS = '--heap-growing-percent=120'
