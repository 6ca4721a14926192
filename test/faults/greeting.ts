/** Takes the offer of TLS out of a MySQL server's first packet, in place. */
export function withoutTls(greeting: Buffer): void {
  // The server's version is followed by a connection id, eight bytes of salt, a filler, and its capabilities.
  const at = greeting.indexOf(0, 5) + 14
  greeting.writeUInt16LE(greeting.readUInt16LE(at) & ~0x800, at)
}
