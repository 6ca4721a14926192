import { darkTheme, type GlobalThemeOverrides } from 'naive-ui'
import { computed, ref, watchEffect } from 'vue'
import { DARK, LIGHT } from './tokens'

export type ThemeChoice = 'system' | 'light' | 'dark'

const STORAGE_KEY = 'millrace.theme'
const system = matchMedia('(prefers-color-scheme: dark)')
const systemIsDark = ref(system.matches)
system.addEventListener('change', () => (systemIsDark.value = system.matches))

export const themeChoice = ref((localStorage.getItem(STORAGE_KEY) ?? 'system') as ThemeChoice)
export const isDark = computed(() =>
  themeChoice.value === 'system' ? systemIsDark.value : themeChoice.value === 'dark',
)
export const palette = computed(() => (isDark.value ? DARK : LIGHT))

watchEffect(() => {
  localStorage.setItem(STORAGE_KEY, themeChoice.value)
  const { style } = document.documentElement
  style.colorScheme = isDark.value ? 'dark' : 'light'
  for (const [name, value] of Object.entries(palette.value)) style.setProperty(`--${name}`, value)
})

const shades = (name: string, colour: string, hover = colour): Record<string, string> => ({
  [`${name}Color`]: colour,
  [`${name}ColorHover`]: hover,
  [`${name}ColorPressed`]: hover,
  [`${name}ColorSuppl`]: colour,
})

export const naiveTheme = computed(() => (isDark.value ? darkTheme : null))

export const naiveOverrides = computed((): GlobalThemeOverrides => {
  const colours = palette.value
  const border = `1px solid ${colours['border-strong']}`
  return {
    common: {
      ...shades('primary', colours.accent, colours['accent-hover']),
      ...shades('info', colours.accent),
      ...shades('success', colours.ok),
      ...shades('warning', colours.warn),
      ...shades('error', colours.danger),
      fontFamily: 'var(--font-sans)',
      fontFamilyMono: 'var(--font-mono)',
      fontSize: '13px',
      fontSizeSmall: '13px',
      fontSizeMedium: '13px',
      fontSizeLarge: '14px',
      fontWeightStrong: '600',
      lineHeight: '1.5',
      heightMedium: '32px',
      heightLarge: '38px',
      borderRadius: '6px',
      borderRadiusSmall: '4px',
      textColorBase: colours.text,
      textColor1: colours.text,
      textColor2: colours.text,
      textColor3: colours['text-3'],
      placeholderColor: colours['text-3'],
      iconColor: colours['text-3'],
      bodyColor: colours.bg,
      cardColor: colours.surface,
      modalColor: colours.surface,
      popoverColor: isDark.value ? colours.hover : colours.surface,
      inputColor: colours.surface,
      borderColor: colours['border-strong'],
      dividerColor: colours.border,
    },
    Button: { fontWeight: '500', color: colours.surface, colorHover: colours.surface, colorFocus: colours.surface },
    Checkbox: { border: `1px solid ${colours['text-3']}` },
    Input: { border },
    InternalSelection: { border },
    Tooltip: { color: colours.text, textColor: colours.surface, padding: '4px 8px' },
  }
})
