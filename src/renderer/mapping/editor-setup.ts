import { autocompletion, closeBrackets, type Completion, type CompletionSource } from '@codemirror/autocomplete'
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands'
import { javascript } from '@codemirror/lang-javascript'
import { json } from '@codemirror/lang-json'
import { MySQL, sql } from '@codemirror/lang-sql'
import { bracketMatching, HighlightStyle, StreamLanguage, syntaxHighlighting } from '@codemirror/language'
import { EditorState, type Extension } from '@codemirror/state'
import { EditorView, keymap, lineNumbers, tooltips } from '@codemirror/view'
import { tags } from '@lezer/highlight'

export type EditorLanguage = 'js' | 'sql' | 'json' | 'expression'

/** Colours only: the engine parses expressions and reports their faults. */
const expression = StreamLanguage.define<object>({
  token(stream) {
    if (stream.match(/^(\{\{|\}\})/)) return 'comment'
    if (stream.match(/^('(\\.|[^'])*'?|"(\\.|[^"])*"?)/)) return 'string'
    if (stream.match(/^\d+(\.\d+)?/)) return 'number'
    if (stream.match(/^[\w$]+(?=\()/)) return 'keyword'
    if (!stream.match(/^[\w$]+/)) stream.next()
    return null
  },
})

const languages: Record<EditorLanguage, () => Extension> = {
  js: () => [javascript(), lineNumbers()],
  sql: () => sql({ dialect: MySQL, upperCaseKeywords: true }),
  json: () => json(),
  expression: () => expression,
}

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.bool, tags.null], color: 'var(--production)' },
  { tag: tags.string, color: 'var(--ok)' },
  { tag: tags.number, color: 'var(--warn)' },
  { tag: tags.propertyName, color: 'var(--accent)' },
  { tag: tags.comment, color: 'var(--text-3)' },
])

const theme = EditorView.theme({
  '&': { height: '100%', color: 'var(--text)', fontSize: '12.5px' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller': { fontFamily: 'var(--font-mono)', lineHeight: '20px', fontVariantLigatures: 'none' },
  '.cm-content': { padding: '5px 0', caretColor: 'var(--text)' },
  '.cm-line': { padding: '0 10px' },
  '.cm-placeholder': { color: 'var(--text-3)' },
  '.cm-gutters': { background: 'var(--sunken)', color: 'var(--text-3)', border: 'none' },
  '.cm-tooltip': {
    background: 'var(--surface)',
    color: 'var(--text)',
    border: '1px solid var(--border-strong)',
    borderRadius: '6px',
    zIndex: '4000',
  },
  '.cm-tooltip.cm-tooltip-autocomplete > ul > li': { padding: '3px 10px', fontFamily: 'var(--font-mono)' },
  '.cm-tooltip.cm-tooltip-autocomplete > ul > li[aria-selected]': {
    background: 'var(--accent-soft)',
    color: 'var(--text)',
  },
  '.cm-completionDetail': { color: 'var(--text-2)', fontStyle: 'normal' },
  '.cm-lintRange-error': { background: 'var(--danger-soft)', textDecoration: 'underline wavy var(--danger)' },
})

/** Tab is left unbound, so that it moves the focus as it does everywhere else. */
export function editorSetup(language: EditorLanguage, words: () => readonly Completion[]): Extension {
  const autocomplete: CompletionSource = (context) => {
    const word = context.matchBefore(/[\w$]+/)
    return word || context.explicit ? { from: word?.from ?? context.pos, options: words() } : null
  }
  return [
    languages[language](),
    theme,
    syntaxHighlighting(colours),
    history(),
    language === 'js' || language === 'json' ? [closeBrackets(), bracketMatching()] : EditorView.lineWrapping,
    autocompletion({ icons: false }),
    EditorState.languageData.of(() => [{ autocomplete }]),
    tooltips({ position: 'fixed' }),
    keymap.of([...defaultKeymap, ...historyKeymap]),
  ]
}
