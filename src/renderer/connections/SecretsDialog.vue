<script setup lang="ts">
import { computed, useTemplateRef } from 'vue'
import ConfirmDialog from '../components/ConfirmDialog.vue'
import { useApp } from '../stores/app'
import { question } from './ask-secrets'
import SecretFields from './SecretFields.vue'

const app = useApp()
const fields = useTemplateRef('fields')
const show = computed({
  get: () => question.value !== undefined,
  set() {
    question.value?.answer(false)
    question.value = undefined
  },
})

async function save(): Promise<void> {
  await fields.value?.save()
  question.value?.answer(true)
}
</script>

<template>
  <ConfirmDialog v-model:show="show" title="Log in to continue" confirm="Continue" :action="save">
    <p class="muted">
      {{
        app.info?.keychain
          ? 'What you enter goes to the system keychain.'
          : 'There is no keychain here, so Millrace remembers what you enter only until it quits.'
      }}
    </p>
    <SecretFields v-if="question" ref="fields" :missing="question.missing" />
  </ConfirmDialog>
</template>
