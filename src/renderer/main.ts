import '@fontsource-variable/inter'
import '@fontsource-variable/jetbrains-mono'
import { createPinia } from 'pinia'
import { createApp } from 'vue'
import App from './app/App.vue'
import { router } from './app/router'
import { connectToEngine } from './engine-client/client'
import './theme/base.css'

createApp(App).use(createPinia()).use(router).mount('#app')
connectToEngine()
