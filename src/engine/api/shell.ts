/** Sent by the native menu, the tray or a notification. */
export type ShellCommand =
  { kind: 'new-task' | 'import' | 'connections' | 'tasks' | 'diagnostics' } | { kind: 'open-task'; task: string }

/** What the preload puts on `window.millrace`. A browser has none, and reaches the engine by WebSocket. */
export interface DesktopShell {
  /**
   * Asks for a port to the engine. It arrives as a window message with the data `millrace:port`, and again after each
   * restart of the engine. The data `millrace:engine-down` says that the current port is dead.
   */
  connect(): void
  /** A native dialog; undefined if cancelled. */
  pickFile(title: string): Promise<string | undefined>
  /** A native dialog; false if cancelled. */
  saveFile(name: string, text: string): Promise<boolean>
  onCommand(listener: (command: ShellCommand) => void): void
}
