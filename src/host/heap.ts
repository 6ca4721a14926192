/** V8's settings for the engine, which makes garbage fast and keeps little. */
export const HEAP_FLAGS = [
  // By default a busy heap may grow to four times what is live before it is collected.
  '--heap-growing-percent=120',
  // Helper threads cost more CPU than they save time, and a local index needs that CPU.
  '--no-parallel-scavenge',
  // Optimising the HTTP parser takes over a tenth of a short command's CPU. This puts it off until it is in real use.
  '--wasm-tiering-budget=200000000',
].join(' ')
