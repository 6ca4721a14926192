// Loaded into Electron before the app, which then opens its window only once `app` emits 'driver-attached'.
// Playwright waits for ever if it attaches during a window's first navigation, and it holds the window back itself
// only for an Electron from node_modules.
/* eslint-disable @typescript-eslint/no-require-imports -- Electron's --require takes CommonJS. */
const { once } = require('node:events')
const { app } = require('electron')

const attached = Promise.all([app.whenReady(), once(app, 'driver-attached')])
app.whenReady = () => attached
