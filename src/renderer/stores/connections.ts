import { defineStore } from 'pinia'
import type { Endpoint, SavedConnection } from '../../engine/api'
import { isSameAccount } from '../connections/presets'
import { engine } from '../engine-client/client'
import { useKeptList } from './kept-list'

export const useConnections = defineStore('connections', () => {
  const { all, loaded, problem, refresh } = useKeptList(() => engine.listConnections())
  const ofRole = (role: Endpoint['role']): SavedConnection[] => all.value.filter((saved) => saved.role === role)

  /** The saved connection with the same address and user. */
  const matching = ({ role, spec }: Endpoint): SavedConnection | undefined =>
    ofRole(role).find((saved) => isSameAccount(saved.spec, spec))

  return { all, loaded, problem, ofRole, matching, refresh }
})
