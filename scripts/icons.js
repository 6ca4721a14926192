// Draws the PNG icons in build/ from build/icon.svg. Usage: node scripts/icons.js PATH_OF_CHROMIUM
import { readFileSync } from 'node:fs'
import { chromium } from '@playwright/test'

const svg = readFileSync('build/icon.svg', 'utf8')
// macOS wants a margin around the tile; elsewhere the tile fills the image.
const tight = svg.replace('viewBox="0 0 1024 1024"', 'viewBox="84 84 856 856"')
const FLAT = '<style>* { filter: none }</style>'
const MARK_ONLY = '<style>rect { display: none } path { stroke: #000 }</style>'

const images = [
  ['build/icon.png', 1024, svg],
  ['build/tray-template.png', 36, FLAT + MARK_ONLY + svg.replace('0 0 1024 1024', '190 190 644 644')],
  ...[16, 32, 48, 128, 256, 512].map((size) => [`build/icons/${size}x${size}.png`, size, FLAT + tight]),
]

const browser = await chromium.launch({ executablePath: process.argv[2], args: ['--disable-background-networking'] })
for (const [path, size, drawing] of images) {
  const page = await browser.newPage({ viewport: { width: size, height: size } })
  await page.setContent(`<style>body { margin: 0 } svg { display: block }</style>${drawing}`)
  await page.screenshot({ path, omitBackground: true })
}
await browser.close()
