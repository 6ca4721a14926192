/** The IPC channels between the main process and the preload. The page also knows the first two, as window messages. */
export const CHANNELS = {
  port: 'millrace:port',
  engineDown: 'millrace:engine-down',
  connect: 'millrace:connect',
  command: 'millrace:command',
  listening: 'millrace:listening',
  pickFile: 'millrace:pick-file',
  saveFile: 'millrace:save-file',
} as const
