<script setup lang="ts">
import { NConfigProvider, NMessageProvider } from 'naive-ui'
import { naiveOverrides, naiveTheme } from '../theme/theme'
import AppFrame from './AppFrame.vue'
</script>

<template>
  <NConfigProvider abstract preflight-style-disabled :theme="naiveTheme" :theme-overrides="naiveOverrides">
    <NMessageProvider placement="bottom"><AppFrame /></NMessageProvider>
  </NConfigProvider>
</template>
