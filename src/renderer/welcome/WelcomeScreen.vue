<script setup lang="ts">
import { ArrowRight, Database, FileInput, Plus, Search, ShieldCheck } from '@lucide/vue'
import { RouterLink } from 'vue-router'
import DraftList from '../tasks/DraftList.vue'
import DemoCard from './DemoCard.vue'

document.title = 'Millrace'

const WAYS = [
  {
    to: '/tasks/new',
    icon: Plus,
    title: 'New task',
    text: 'Connect two servers, pick tables, and see the documents before anything is written.',
  },
  {
    to: '/import',
    icon: FileInput,
    title: 'Import',
    text: "Open a teammate's task file, a hand-over or an LTS job. Or drop it on this window.",
  },
]
</script>

<template>
  <div class="page-body">
    <div class="stack welcome">
      <div class="flow" aria-hidden="true">
        <span class="end"><Database :size="22" :stroke-width="1.6" /></span>
        <svg viewBox="0 0 220 56" width="220" height="56">
          <path d="M0 16C40 16 44 6 80 6h60c36 0 40 10 80 10M0 28h220M0 40c40 0 44 10 80 10h60c36 0 40-10 80-10" />
        </svg>
        <span class="proof"><ShieldCheck :size="16" /></span>
        <span class="end"><Search :size="22" :stroke-width="1.6" /></span>
      </div>
      <h1>Your tables, searchable and in step</h1>
      <p class="lead">
        Millrace copies MySQL-family tables into Elasticsearch or OpenSearch, follows every change, and proves that both
        sides agree.
      </p>
      <div class="form-grid ways">
        <RouterLink v-for="way in WAYS" :key="way.to" :to="way.to" class="card way">
          <span class="emblem tone-accent"><component :is="way.icon" :size="17" /></span>
          <strong class="row">{{ way.title }}<ArrowRight :size="14" /></strong>
          <span class="muted">{{ way.text }}</span>
        </RouterLink>
      </div>
      <DemoCard offer />
      <DraftList />
    </div>
  </div>
</template>

<style scoped>
.welcome {
  width: min(640px, 100%);
  margin: auto;
  padding: 24px 0 40px;
}
.flow {
  position: relative;
  display: flex;
  align-items: center;
  justify-content: center;
  margin-bottom: 12px;
}
.end {
  display: grid;
  place-items: center;
  width: 56px;
  height: 56px;
  border: 1px solid var(--border-strong);
  border-radius: 14px;
  background: var(--surface);
  color: var(--text-2);
}
.flow > svg {
  fill: none;
  stroke: var(--accent);
  stroke-width: 1.5;
  stroke-dasharray: 1 6;
  stroke-linecap: round;
}
.proof {
  position: absolute;
  display: grid;
  place-items: center;
  width: 30px;
  height: 30px;
  border-radius: 50%;
  background: var(--ok-soft);
  color: var(--ok);
  box-shadow: 0 0 0 4px var(--bg);
}
h1 {
  font-size: 26px;
  letter-spacing: -0.025em;
  line-height: 1.2;
  text-align: center;
}
.lead {
  max-width: 480px;
  margin: 0 auto 18px;
  color: var(--text-2);
  font-size: 14.5px;
  text-align: center;
}
.ways {
  align-items: stretch;
}
.way {
  display: flex;
  flex-direction: column;
  gap: 3px;
  padding: 18px;
  color: inherit;
  text-decoration: none;
}
.way:hover {
  border-color: var(--accent);
}
.way strong {
  gap: 6px;
  font-size: 14px;
}
.way strong svg {
  color: var(--accent);
  opacity: 0;
}
.way:is(:hover, :focus-visible) strong svg {
  opacity: 1;
}
.emblem {
  margin-bottom: 10px;
}
.way:first-child .emblem {
  background: var(--accent);
  color: var(--on-accent);
}
</style>
