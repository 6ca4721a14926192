<script setup lang="ts">
import { NButton, NInput } from 'naive-ui'
import { computed, ref, watch } from 'vue'
import { useAttempt } from '../app/attempt'
import { useRequest } from '../engine-client/request'
import AppDialog from './AppDialog.vue'
import FormField from './FormField.vue'
import ProblemNote from './ProblemNote.vue'

const props = defineProps<{
  title: string
  /** The button's words. */
  confirm: string
  /** The dialog closes once this succeeds, and shows its problem otherwise. */
  action: () => Promise<unknown>
  danger?: boolean
  /** Text that the user must type first. */
  typed?: string
  disabled?: boolean
  width?: number
}>()
const show = defineModel<boolean>('show', { required: true })

const attempt = useAttempt()
const entered = ref('')
const ready = computed(() => !props.disabled && (!props.typed || entered.value.trim() === props.typed))
const request = useRequest(async () => {
  try {
    await props.action()
    show.value = false
  } catch (error) {
    if (show.value) throw error
    // The user closed the dialog while the action ran, and must still hear that it failed.
    await attempt(() => Promise.reject(error))
  }
})

watch(show, () => {
  entered.value = ''
  request.reset()
})
</script>

<template>
  <AppDialog v-model:show="show" :title="title" :width="width" @submit="ready && !request.busy && request.run()">
    <slot />
    <FormField v-if="typed" :label="`Type ${typed} to confirm`"
      ><NInput v-model:value="entered" placeholder=""
    /></FormField>
    <ProblemNote v-if="request.problem" :problem="request.problem" />
    <template #footer>
      <NButton @click="show = false">Cancel</NButton>
      <NButton :type="danger ? 'error' : 'primary'" attr-type="submit" :disabled="!ready" :loading="request.busy">{{
        confirm
      }}</NButton>
    </template>
  </AppDialog>
</template>
