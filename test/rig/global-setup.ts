import { leave } from './lifecycle'
import { runFolder } from './workspace'

/** For Vitest and Playwright alike: opens the run before any worker starts, and gives its teardown. */
export default function setup(): () => Promise<void> {
  runFolder()
  return leave
}
