<script setup lang="ts">
import { computed } from 'vue'
import type { FileProblem } from '../../engine/api'
import NoticeBox from '../components/NoticeBox.vue'

const props = defineProps<{ problems: FileProblem[] }>()
defineEmits<{ locate: [line: number] }>()

const MOST_SHOWN = 20
const shown = computed(() => props.problems.slice(0, MOST_SHOWN))
</script>

<template>
  <NoticeBox v-for="(problem, at) in shown" :key="at" role="alert" tone="danger" :title="problem.message">
    {{ problem.remedy }}
    <template v-if="problem.line || problem.key" #actions>
      <code v-if="problem.key">{{ problem.key }}</code>
      <button v-if="problem.line" type="button" class="link-button nowrap" @click="$emit('locate', problem.line)">
        Line {{ problem.line }}
      </button>
    </template>
  </NoticeBox>
  <p v-if="problems.length > MOST_SHOWN" class="muted">And {{ problems.length - MOST_SHOWN }} more.</p>
</template>
