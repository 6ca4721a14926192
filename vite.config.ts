import { resolve } from 'node:path'
import vue from '@vitejs/plugin-vue'
import { defineConfig } from 'vite'

/** The renderer. One build serves both the desktop window and `millrace ui`. */
export default defineConfig({
  root: resolve('src/renderer'),
  base: './',
  plugins: [vue()],
  build: {
    outDir: resolve(process.env.MILLRACE_OUT ?? 'out', 'renderer'),
    emptyOutDir: true,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1500,
    rolldownOptions: { input: resolve('src/renderer/index.html'), checks: { pluginTimings: false } },
  },
})
