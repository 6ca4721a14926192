import { shallowRef } from 'vue'
import type { Capabilities, SourceCapabilities, SourceSpec, TargetCapabilities, TargetSpec } from '../../engine/api'

/** As the engine gave them when it connected. */
export const capabilities = shallowRef<Capabilities>()

export const sourceCan = (spec: Pick<SourceSpec, 'kind'> | undefined): SourceCapabilities =>
  (spec && capabilities.value?.sources[spec.kind]) ?? {}

export const targetCan = (spec: Pick<TargetSpec, 'kind'> | undefined): TargetCapabilities =>
  (spec && capabilities.value?.targets[spec.kind]) ?? {}
