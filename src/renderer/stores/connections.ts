import { defineStore } from 'pinia'
import type { Endpoint, SavedConnection } from '../../engine/api'
import { isSameAccount } from '../connections/presets'
import { engine } from '../engine-client/client'
import { useKeptList } from './kept-list'

export const useConnections = defineStore('connections', () => {
  const { all, loaded, problem, refresh } = useKeptList(() => engine.listConnections())
  const ofRole = (role: Endpoint['role']): SavedConnection[] => all.value.filter((saved) => saved.role === role)
  const withId = (id: string | undefined): SavedConnection | undefined => all.value.find((saved) => saved.id === id)

  /** The end's own connection. For an end that has none, one with the same address and user says what the server is. */
  const matching = ({ role, spec }: Endpoint): SavedConnection | undefined =>
    withId(spec.connection) ?? ofRole(role).find((saved) => isSameAccount(saved.spec, spec))

  return { all, loaded, problem, ofRole, withId, matching, refresh }
})
