<script setup lang="ts">
import { NInput } from 'naive-ui'
import { ref, watch } from 'vue'
import type { IndexSettings, TargetSpec } from '../../../engine/api'
import FormField from '../../components/FormField.vue'
import TokenList from '../../components/TokenList.vue'
import { engine } from '../../engine-client/client'
import { useRequest } from '../../engine-client/request'

const props = defineProps<{ target: TargetSpec; analyzer: string; settings: IndexSettings; sample?: string | null }>()

const text = ref(props.sample || 'The Quick Brown Foxes jumped')
const tokens = useRequest(() => engine.analyzeText(props.target, text.value, props.analyzer, props.settings))

watch(
  () => JSON.stringify([text.value, props.analyzer, props.settings.analysis]),
  (_now, _before, onCleanup) => {
    const timer = setTimeout(tokens.run, 200)
    onCleanup(() => clearTimeout(timer))
  },
  { immediate: true },
)
</script>

<template>
  <div class="trial">
    <FormField :label="`Try the ${analyzer} analyzer on`" :error="tokens.problem?.message">
      <NInput v-model:value="text" placeholder="Some text" />
    </FormField>
    <TokenList class="tokens" :tokens="tokens.value?.slice(0, 60) ?? []" label="Tokens" />
  </div>
</template>

<style scoped>
.tokens {
  margin-top: 6px;
}
</style>
