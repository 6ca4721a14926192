import releaseSync from '@jitl/quickjs-wasmfile-release-sync'
import { isSafeNumber } from 'lossless-json'
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  Scope,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSWASMModule,
} from 'quickjs-emscripten-core'
import { MillraceError } from '../errors'
import type { RowOrigin } from './expression'
import { CODE_OVERDUE, RuleError } from './rule-error'
import { PRELUDE } from './sandbox-prelude'

declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => never }

/** QuickJS asks whether to stop once in 10,000 calls and jumps. Counting those is the same on every machine. */
const MAX_TICKS = 1000
/** Only for code that spends its time inside built-in functions, where nothing is counted. */
const MAX_CPU_SECONDS = 5
const MAX_MEMORY_MB = 64
/** About 180 calls. With more, the stack of the host can run out first, which QuickJS does not survive. */
const MAX_STACK_BYTES = 32 * 1024
/** A row is copied several times on its way in and out, and all the copies must fit the memory. */
const MAX_ROW_MB = 4
const MAX_DOCUMENTS = 10_000
const MAX_LOG_LINES = 100
const MAX_LOG_LINE = 2000
const PAGES_PER_MB = 16

export interface CodeResult {
  /** The code returned an array, or null. */
  many: boolean
  documents: { id: string | null; body: string }[]
}

/** Throws `transform-failed`. */
export type Transform = (body: string, origin: RowOrigin) => CodeResult

export interface Sandbox {
  /** Throws a `RuleError` if the code does not parse. */
  compile(code: string): Transform
}

interface Thrown {
  name?: string
  message?: string
  stack?: string
}

const STRING_OR_LONG_NUMBER = /"(?:[^"\\]+|\\.)*"|-?\d[\d.]{15,}(?:[eE][+-]?\d+)?/g

function markLongNumbers(body: string, marker: string): string {
  if (!/[\d.]{16}/.test(body)) return body
  return body.replace(STRING_OR_LONG_NUMBER, (token) =>
    token.startsWith('"') || isSafeNumber(token) ? token : `"${marker}${token}"`,
  )
}

function lineOf({ stack }: Thrown): number | undefined {
  const line = /code\.js:(\d+)/.exec(stack ?? '')?.[1]
  return line === undefined ? undefined : Number(line)
}

/** One piece of code in a runtime of its own. */
class CodeRuntime {
  private readonly scope = new Scope()
  private readonly vm: QuickJSContext
  private readonly run: QuickJSHandle
  private readonly load: QuickJSHandle
  private ticks = 0
  private lines = 0
  private since: NodeJS.CpuUsage | undefined

  constructor(module: QuickJSWASMModule, code: string, onLog: (line: string) => void) {
    const { scope } = this
    const runtime = scope.manage(module.newRuntime({ maxStackSizeBytes: MAX_STACK_BYTES }))
    runtime.setInterruptHandler(() => this.overdue())
    const vm = (this.vm = scope.manage(runtime.newContext()))
    const emit = vm.newFunction('emit', (line) => {
      if (this.lines++ < MAX_LOG_LINES) onLog(vm.getString(line).slice(0, MAX_LOG_LINE))
    })
    const prelude = scope.manage(vm.unwrapResult(vm.evalCode(PRELUDE, 'prelude.js')))
    this.run = scope.manage(vm.unwrapResult(vm.callFunction(prelude, vm.undefined, scope.manage(emit))))
    this.load = scope.manage(this.parse(code))
  }

  /** The code is evaluated anew for each row, so that its own variables start afresh. */
  private parse(code: string): QuickJSHandle {
    const wrap = (body: string): ReturnType<QuickJSContext['evalCode']> =>
      this.vm.evalCode(`(function () { 'use strict'; ${body}\n})`, 'code.js')
    const expression = wrap(`return (${code.trimEnd().replace(/;$/, '')}\n)`)
    if (!expression.error) return expression.value
    expression.error.dispose()
    const script = wrap(`${code}\n;return typeof transform === 'function' ? transform : undefined`)
    if (!script.error) return script.value
    const thrown = script.error.consume(this.vm.dump) as Thrown
    this.scope.dispose()
    const lines = code.split('\n')
    const line = Math.min(lineOf(thrown) ?? 1, lines.length)
    const offset = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0)
    const remedy = 'Write a function such as: function transform(row) { return row }'
    throw new RuleError(`The code does not parse at line ${line}: ${thrown.message}.`, remedy, offset)
  }

  private overdue(): boolean {
    this.since ??= process.cpuUsage()
    if (process.cpuUsage(this.since).user > MAX_CPU_SECONDS * 1e6) this.ticks = MAX_TICKS
    return ++this.ticks > MAX_TICKS
  }

  call(texts: string[]): string {
    const { vm } = this
    this.ticks = this.lines = 0
    this.since = undefined
    return Scope.withScope((scope) => {
      const handles = texts.map((text) => scope.manage(vm.newString(text)))
      const result = vm.callFunction(this.run, vm.undefined, this.load, ...handles)
      if (result.error) throw this.failure(vm.dump(scope.manage(result.error)))
      const text = vm.getString(scope.manage(result.value))
      // A result is never empty, unless there was no memory to copy it out.
      if (text === '') throw this.failure(null)
      if (vm.runtime.hasPendingJob()) throw this.failure('Promises are not available')
      return text
    })
  }

  private failure(value: unknown): MillraceError {
    const thrown: Thrown = typeof value === 'object' && value !== null ? value : { message: String(value) }
    const line = lineOf(thrown)
    let message = `The code failed${line ? ` at line ${line}` : ''}: ${thrown.message ?? JSON.stringify(value)}`
    if (this.ticks > MAX_TICKS) message = CODE_OVERDUE
    // Without memory for an error object, QuickJS throws null.
    else if (value === null || thrown.message === 'out of memory') message = `The code used over ${MAX_MEMORY_MB} MB`
    return new MillraceError('transform-failed', `${message.slice(0, MAX_LOG_LINE).replace(/\.$/, '')}.`)
  }

  /** Frees what a failed row left behind. Gives false if the machine had to be discarded for that. */
  recover(): boolean {
    if (!this.vm.runtime.hasPendingJob()) return true
    this.scope.dispose()
    return false
  }
}

function resultOf(output: string, marker: string): CodeResult {
  const text = output.includes(marker) ? output.replace(new RegExp(`"${marker}(-?\\d[\\d.eE+-]*)"`, 'g'), '$1') : output
  const [kind, ...lines] = text.split('\n')
  if (lines.length > 2 * MAX_DOCUMENTS) {
    throw new MillraceError('transform-failed', `The code made more than ${MAX_DOCUMENTS} documents of one row.`)
  }
  const documents: CodeResult['documents'] = []
  for (let at = 0; at < lines.length; at += 2) {
    documents.push({ id: JSON.parse(lines[at]!) as string | null, body: lines[at + 1]! })
  }
  return { many: kind === 'many', documents }
}

/** A JavaScript engine with no way out but `onLog`. It is freed with the last of its transforms. */
export async function openSandbox(onLog: (line: string) => void): Promise<Sandbox> {
  // QuickJS cannot measure its allocations under WebAssembly, so the cap is put on the memory itself.
  const wasmMemory = new WebAssembly.Memory({ initial: 16 * PAGES_PER_MB, maximum: MAX_MEMORY_MB * PAGES_PER_MB })
  const module = await newQuickJSWASMModuleFromVariant(newVariant(releaseSync, { wasmMemory }))
  const transforms = new Map<string, Transform>()

  const compile = (code: string): Transform => {
    let machine = new CodeRuntime(module, code, onLog)
    return (body, origin) => {
      if (Buffer.byteLength(body) > MAX_ROW_MB << 20) {
        throw new MillraceError('transform-failed', `The row is over ${MAX_ROW_MB} MB, too large for custom code.`, {
          remedy: 'Exclude its large columns, or use expressions instead.',
        })
      }
      let marker = '#digits#'
      while (body.includes(marker)) marker += `${marker.length}#`
      try {
        return resultOf(machine.call([markLongNumbers(body, marker), JSON.stringify(origin), marker]), marker)
      } catch (error) {
        if (!machine.recover()) machine = new CodeRuntime(module, code, onLog)
        throw error
      }
    }
  }
  return {
    compile(code) {
      if (!transforms.has(code)) transforms.set(code, compile(code))
      return transforms.get(code)!
    },
  }
}
