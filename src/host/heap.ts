/**
 * V8's settings for the engine, which makes garbage fast and keeps little. Without either, a load takes over 300 MB.
 * The second works only at the start of a process, so the first line of `cli/index.ts` repeats it.
 */
export const HEAP_FLAGS = '--heap-growing-percent=120 --max-semi-space-size=16'
