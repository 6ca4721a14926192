<script setup lang="ts">
import type { Completion } from '@codemirror/autocomplete'
import { setDiagnostics } from '@codemirror/lint'
import { EditorState } from '@codemirror/state'
import { EditorView, placeholder as placeholderText } from '@codemirror/view'
import { computed, onBeforeUnmount, onMounted, useId, useTemplateRef, watch } from 'vue'
import { editorSetup, type EditorLanguage } from './editor-setup'

const props = defineProps<{
  language: EditorLanguage
  label: string
  readonly?: boolean
  wrap?: boolean
  autofocus?: boolean
  placeholder?: string
  /** Offered as the user types. */
  words?: readonly Completion[]
  /** Underlined at its offset, and spelt out below. */
  fault?: { message: string; remedy?: string; offset?: number }
}>()
const text = defineModel<string>({ default: '' })

const host = useTemplateRef('host')
const faultId = useId()
let view: EditorView | undefined

const position = computed(() => {
  const offset = props.fault?.offset
  if (offset === undefined) return ''
  const lines = text.value.slice(0, offset).split('\n')
  const place = lines.at(-1)!.length + 1
  return text.value.includes('\n') ? `Line ${lines.length}, position ${place}: ` : `Position ${place}: `
})

function underline(): void {
  if (!view) return
  const { state } = view
  const offset = props.fault?.offset
  const at = Math.max(0, Math.min(offset ?? 0, state.doc.length - 1))
  const { from, to } = state.wordAt(at) ?? { from: at, to: Math.min(at + 1, state.doc.length) }
  const marks = offset === undefined ? [] : [{ from, to, severity: 'error' as const, message: props.fault!.message }]
  view.dispatch(setDiagnostics(state, marks))
}

onMounted(() => {
  view = new EditorView({
    parent: host.value!,
    doc: text.value,
    extensions: [
      editorSetup(props.language, () => props.words ?? []),
      props.readonly ? EditorState.readOnly.of(true) : [],
      props.readonly || props.wrap ? EditorView.lineWrapping : [],
      props.placeholder ? placeholderText(props.placeholder) : [],
      EditorView.contentAttributes.of({ 'aria-label': props.label, 'aria-describedby': faultId, tabindex: '0' }),
      EditorView.updateListener.of((update) => {
        if (update.docChanged && update.state.doc.toString() !== text.value) text.value = update.state.doc.toString()
      }),
    ],
  })
  underline()
  if (props.autofocus) view.focus()
})
onBeforeUnmount(() => view?.destroy())

watch(text, (value) => {
  const shown = view?.state.doc.toString() ?? value
  // A task holds no blank text, so spaces typed into an empty editor come back as nothing.
  if (shown !== value && (value || shown.trim()))
    view?.dispatch({ changes: { from: 0, to: shown.length, insert: value } })
})
watch(() => props.fault, underline)
</script>

<template>
  <div class="code-editor">
    <div ref="host" class="frame" :class="{ faulty: fault, readonly }" />
    <p :id="faultId" class="fault small" aria-live="polite">
      <template v-if="fault">
        {{ position }}{{ fault.message }} <span class="muted">{{ fault.remedy }}</span>
      </template>
    </p>
  </div>
</template>

<style scoped>
.code-editor {
  display: flex;
  flex-direction: column;
  min-width: 0;
  min-height: 0;
}
.frame {
  flex: 1;
  min-height: 32px;
  overflow: hidden;
  border: 1px solid var(--border-strong);
  border-radius: 6px;
  background: var(--surface);
}
.frame.readonly {
  border-color: var(--border);
  background: var(--sunken);
}
.frame:focus-within {
  border-color: var(--accent);
  box-shadow: 0 0 0 2px var(--accent-soft);
}
.frame.faulty {
  border-color: var(--danger);
}
.frame.faulty:focus-within {
  box-shadow: 0 0 0 2px var(--danger-soft);
}
.fault {
  margin: 0;
  color: var(--danger);
}
.fault:has(span) {
  margin-top: 4px;
}
</style>
