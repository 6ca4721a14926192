const FNV_BASIS = 0x811c9dc5

/** FNV-1a over a text's UTF-16 units. Stored progress depends on it. `from` continues an earlier hash. */
export function fnv(text: string, from = FNV_BASIS): number {
  let hash = from
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193)
  return hash
}
