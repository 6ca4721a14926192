import type { VariableCalls } from '../../api'
import { variablesOf } from '../../task/variables'
import type { ServiceParts } from '../context'
import { reconnect } from '../runs/resume'
import { reshaped } from '../tasks/task-repository'
import { forgetUnused } from './forget'

export function variableCalls(parts: ServiceParts): VariableCalls {
  const { repository, secrets } = parts
  return {
    async missingValues(task, all) {
      if (all) {
        const originOf = (name: string): string | undefined => task.variables?.[name]?.split(' ')[0]
        const others = [...variablesOf(task)].filter(([, { isSalt }]) => !isSalt)
        return others.map(([name]) => ({
          name,
          isSalt: false,
          key: originOf(name) === 'salt' ? undefined : originOf(name),
        }))
      }
      const saved = repository.find(task.name)
      const standbys = saved ? repository.rebuilds(task.name).map(({ otherTask }) => reshaped(saved, otherTask)) : []
      const missing = await Promise.all([task, ...standbys].map((one) => secrets.values.missing(one)))
      return [...new Map(missing.flat().map((one) => [`${one.name} ${one.key}`, one])).values()]
    },

    async saveValues(answers, saved) {
      const keys = new Set<string>()
      const added: [string, string][] = []
      for (const { value, ...missing } of answers) {
        const key = await secrets.values.enter(missing, value)
        keys.add(key)
        if (key !== missing.key) added.push([missing.name, key])
      }
      const variables = Object.fromEntries(added)
      if (saved !== undefined && added.length > 0) {
        const task = repository.saved(saved)
        repository.save({ ...task, variables: { ...task.variables, ...variables } })
      }
      const holds = (keysOfTask: Record<string, string> = {}): boolean =>
        Object.values(keysOfTask).some((key) => keys.has(key))
      const affected = repository.list().filter((task) => task.name === saved || holds(task.variables))
      reconnect(
        parts,
        affected.map(({ name }) => name),
      )
      await forgetUnused(parts, [])
      return variables
    },
  }
}
