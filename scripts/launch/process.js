import { spawn } from 'node:child_process'
import { constants } from 'node:os'

/** A failure whose message says all that the user needs. */
export class LaunchError extends Error {
  constructor(message, exitCode = 1) {
    super(message)
    this.exitCode = exitCode
  }
}

export function exitWithError(error) {
  console.error(error instanceof LaunchError ? error.message : error)
  process.exit(error.exitCode || 1)
}

// Wrangler passes on only SIGINT and SIGTERM; a hang-up would orphan its server.
const forwardedAs = { SIGINT: 'SIGINT', SIGTERM: 'SIGTERM', SIGHUP: 'SIGTERM' }

/** Runs a program to its end, passing signals on, and resolves to its exit code as a shell would report it. */
export function run(program, args, options) {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { stdio: 'inherit', ...options })
    let received
    const forward = (signal) => {
      received = signal
      child.kill(forwardedAs[signal])
    }
    for (const signal of Object.keys(forwardedAs)) process.on(signal, forward)
    child.on('error', (error) => reject(new LaunchError(`Could not run ${program}: ${error.message}`)))
    child.on('exit', (code, signal) => {
      for (const name of Object.keys(forwardedAs)) process.off(name, forward)
      const cause = received || signal
      resolve(cause ? 128 + constants.signals[cause] : code)
    })
  })
}

/** Runs an installer, which must succeed. It prints to stderr, leaving stdout to the task. */
export async function runInstaller(program, args, options) {
  const exitCode = await run(program, args, { stdio: ['ignore', 2, 2], ...options })
  if (exitCode !== 0) throw new LaunchError(`"${program} ${args.join(' ')}" did not finish.`, exitCode)
}

/** Stops this process when its parent ends. npm signals only a script's shell, and some shells do not pass it on. */
export function stopWithParent() {
  const parent = process.ppid
  const timer = setInterval(() => {
    if (process.ppid === parent) return
    clearInterval(timer)
    process.kill(process.pid, 'SIGTERM')
  }, 100)
  timer.unref()
}
