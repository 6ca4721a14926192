<script setup lang="ts">
import { computed, ref, useTemplateRef, watch } from 'vue'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import FormField from '../components/FormField.vue'
import NoticeBox from '../components/NoticeBox.vue'
import TextInput from '../components/TextInput.vue'
import { useApp } from '../stores/app'
import { question } from './ask-secrets'
import SecretFields from './SecretFields.vue'
import SecretInput from './SecretInput.vue'

const app = useApp()
const fields = useTemplateRef('fields')
const show = computed({
  get: () => question.value !== undefined,
  set() {
    question.value?.answer(false)
    question.value = undefined
  },
})

const values = computed(() => question.value?.values ?? [])
const typed = ref<(string | undefined)[]>([])
watch(question, () => (typed.value = []))
const incomplete = computed(() => !question.value?.known && values.value.some((_, at) => !typed.value[at]))

function hintOf(isSalt: boolean): string | undefined {
  if (isSalt) return 'It has to be the same everywhere. Another salt gives other hashes.'
  return question.value?.known ? 'Leave it empty to keep the present value.' : undefined
}

async function save(): Promise<void> {
  await fields.value?.save()
  await question.value?.keep?.(values.value.map((_, at) => typed.value[at] ?? ''))
  question.value?.answer(true)
}
</script>

<template>
  <ConfirmDialog
    v-model:show="show"
    :title="values.length ? 'Enter the variables of this task' : 'Log in to continue'"
    confirm="Continue"
    :disabled="incomplete"
    :action="save"
  >
    <p class="muted">
      {{
        app.info?.keychain
          ? 'What you enter goes to the system keychain.'
          : 'There is no keychain here, so Millrace remembers what you enter only until it quits.'
      }}
    </p>
    <NoticeBox v-if="question?.known" tone="warn">
      A running task takes a new value at once. In a filter, that removes the documents which no longer match.
    </NoticeBox>
    <FormField
      v-for="({ name, isSalt }, at) in values"
      :key="at"
      :label="isSalt ? `Salt ${name}` : `Value of ${name}`"
      :hint="hintOf(isSalt)"
      ><component :is="isSalt ? SecretInput : TextInput" v-model="typed[at]"
    /></FormField>
    <SecretFields v-if="question" ref="fields" :missing="question.missing" />
  </ConfirmDialog>
</template>
