import { createRouter, createWebHashHistory } from 'vue-router'
import ConnectionsScreen from '../connections/ConnectionsScreen.vue'
import TaskScreen from '../monitor/TaskScreen.vue'
import ImportScreen from '../sharing/ImportScreen.vue'
import TasksScreen from '../tasks/TasksScreen.vue'
import { taskRoute } from './routes'

// The wizard brings a code editor with it, which the first screen should not wait for.
const WizardScreen = () => import('../wizard/WizardScreen.vue')

export const router = createRouter({
  history: createWebHashHistory(),
  routes: [
    { path: '/tasks', component: TasksScreen },
    { path: '/tasks/new', component: WizardScreen },
    { path: '/tasks/:name/edit', component: WizardScreen, props: true },
    {
      path: '/tasks/:name/:tab(overview|search|rejects|verification|timeline|settings)',
      component: TaskScreen,
      props: true,
    },
    { path: '/tasks/:name', redirect: ({ params }) => taskRoute(String(params.name)) },
    { path: '/connections', component: ConnectionsScreen },
    { path: '/import', component: ImportScreen },
    { path: '/:rest(.*)*', redirect: () => ({ path: '/tasks', params: {} }) },
  ],
})
