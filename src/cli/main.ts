import { Command, CommanderError, Option } from 'commander'
import { type Batch, RondoError } from '../client/index.ts'
import { atLeast, kindOf, labelOption, withFilters } from './options.ts'
import { DEFAULT_URL, explainRefusal } from './server.ts'
import { EXIT, misuse, notes, results, Stop, tolerateClosedPipes } from './terminal.ts'

const EXIT_CODES = `
Exit codes:
  0    done
  1    a definition or a request was refused, the run failed or was cancelled, or a run refused a batch
  2    the command line, or a file that it names, is wrong
  3    the run waits for an answer or a signal
  4    no server answers
  130  interrupted`

const VERSION_HELP = "the workflow's version, or latest, to go on under with today's manifests and roles"
const RESEND_HELP = 'resend every call that the failure cut off, though each may then act twice'
const KIND_HELP = 'workflow, protocol, role or trigger'

/** Each command's code is loaded when it is chosen, so that one does not pay for the others. */
function buildProgram(exit: (code: number) => void): Command {
  const program = new Command('rondo')
    .description('Durable agent workflows on Cloudflare Workers')
    .configureOutput({ writeErr: notes.write })
    .showHelpAfterError('Add --help for usage.')
    .addHelpText('after', EXIT_CODES)
    .exitOverride()
  const local = (usage: string, description: string, parent = program) =>
    parent.command(usage).description(description).option('--json', 'print JSON')
  const remote = (usage: string, description: string, parent = program) =>
    local(usage, description, parent)
      .addOption(new Option('--url <url>', 'the server').env('RONDO_URL').default(DEFAULT_URL))
      .addOption(new Option('--api-key <key>', 'its API key').env('RONDO_API_KEY'))

  local('init [directory]', 'create a project').action(async (directory = '.', { json = false }) =>
    exit(await (await import('./init.ts')).init(directory, { json })),
  )
  // Listed for the help only: bin/rondo.js starts the server, so that Wrangler gets all of its flags.
  program.command('dev').description('run a local server; `rondo dev --help` lists its options')
  local('validate [paths...]', 'check files and folders offline (default: workflows)')
    .option('--protocol <name>', 'a protocol that exists elsewhere; repeatable', (name, names: string[] = []) => [
      ...names,
      name,
    ])
    .option('--strict', 'fail on warnings too')
    .action(async (paths, options) => exit(await (await import('./validate.ts')).validate(paths, options)))
  remote('graph <workflow>', 'print a file or a published workflow as a Mermaid flowchart').action(
    async (target, options) => exit(await (await import('./graph.ts')).graph(target, options)),
  )
  remote('push [paths...]', 'publish files and folders in dependency order (default: workflows)').action(
    async (paths, options) => exit(await (await import('./push.ts')).push(paths, options)),
  )
  const onDefinition = (name: string, description: string) =>
    remote(name, description).argument('<kind>', KIND_HELP, kindOf).argument('<name>')
  onDefinition('versions', "list a definition's versions, newest first")
    .option('-n, --limit <count>', 'how many', atLeast(1), 20)
    .action(async (kind, name, options) => exit(await (await import('./versions.ts')).versions(kind, name, options)))
  onDefinition('rollback', 'publish an earlier version of a definition again')
    .argument('<version>')
    .option('--if-match <version>', 'only if this version is the current one')
    .action(async (kind, name, version, options) =>
      exit(await (await import('./versions.ts')).rollback(kind, name, version, options)),
    )
  onDefinition('delete', "delete a published definition with all its versions; the Worker's own comes back")
    .option('--if-match <version>', 'only if this version is the current one')
    .action(async (kind, name, options) => exit(await (await import('./versions.ts')).remove(kind, name, options)))
  remote('run <workflow>', 'run a workflow by its name, or a file, which is published unless the Worker has it')
    .option('-i, --input <json>', 'the input: JSON, @file, or - for standard input')
    .option('-c, --conversation <id>', 'the conversation to run in')
    .option('--user <id>', "the run's user_id")
    .addOption(labelOption('a label for the run'))
    .option('-d, --detach', "print the run's id and do not wait")
    .action(async (target, options) => exit(await (await import('./run.ts')).run(target, options)))
  remote('attach <run>', 'follow a run as `run` does').action(async (id, options) =>
    exit(await (await import('./run.ts')).attach(id, options)),
  )
  remote('answer <run> <request> <json>', 'answer an open request, then follow the run').action(
    async (id, request, value, options) => exit(await (await import('./run.ts')).answer(id, request, value, options)),
  )
  remote('signal <run> <name> [json]', 'send a signal, then follow the run').action(async (id, name, data, options) =>
    exit(await (await import('./run.ts')).signal(id, name, data, options)),
  )
  remote('cancel <run>', 'cancel a run').action(async (id, options) =>
    exit(await (await import('./run.ts')).cancel(id, options)),
  )
  remote('retry <run>', 'continue a failed run from its failure, then follow it')
    .option('--version <version>', VERSION_HELP)
    .option('--resend-unknown', RESEND_HELP)
    .option('-d, --detach', "print the run's id and do not wait")
    .action(async (id, options) => exit(await (await import('./run.ts')).retry(id, options)))
  remote('migrate <run>', 'move a waiting or queued run to another version')
    .option('--version <version>', VERSION_HELP, 'latest')
    .action(async (id, options) => exit(await (await import('./run.ts')).migrate(id, options)))
  remote('fork <run>', "start a new run from one of a run's events, then follow it; later calls act again")
    .requiredOption('--at <seq>', 'the event to go on from, as `rondo events` numbers them', atLeast(1))
    .option('-s, --state <json>', 'new values by channel: JSON, @file, or - for standard input')
    .option('-d, --detach', "print the new run's id and do not wait")
    .action(async (id, options) => exit(await (await import('./run.ts')).fork(id, options)))
  withFilters(remote('runs', 'list runs, newest first'))
    .option('--long', 'add the error code and labels, which a terminal always gets')
    .option('-n, --limit <count>', 'how many', atLeast(1), 20)
    .action(async (options) => exit(await (await import('./runs.ts')).runs(options)))
  remote('usage', 'sum the runs, failures, tokens and cost of a period')
    .option('--group-by <key>', 'workflow, user_id, model, day or label:<name>', 'workflow')
    .option('--from <time>', 'a date or time, which is included')
    .option('--to <time>', 'a date or time, which is left out')
    .action(async (options) => exit(await (await import('./usage.ts')).usage(options)))

  const batches = program.command('batch').description('retry, cancel or migrate all the runs that match a filter')
  const batch = (action: Batch['action'], description: string) =>
    withFilters(remote(action, description, batches))
      .option('--dry-run', 'change nothing, and say what would happen')
      .option('-d, --detach', "print the batch's id and do not wait")
      .action(async (options) => exit(await (await import('./batch.ts')).startBatch(action, options)))
  batch('retry', 'continue failed runs')
    .option('--version <version>', VERSION_HELP)
    .option('--resend-unknown', RESEND_HELP)
  batch('cancel', 'cancel runs that have not ended')
  batch('migrate', 'move waiting or queued runs to another version').option(
    '--version <version>',
    VERSION_HELP,
    'latest',
  )
  remote('attach <batch>', 'follow a batch to its end', batches).action(async (id, options) =>
    exit(await (await import('./batch.ts')).attachToBatch(id, options)),
  )

  remote('events <run>', "print a run's events")
    .option('-f, --follow', 'go on until the run ends')
    .option('--after <seq>', 'only later events', atLeast(0))
    .action(async (id, options) => exit(await (await import('./events.ts')).events(id, options)))
  remote('chat [message...]', 'chat, or send one message from the arguments or standard input')
    .option('-c, --conversation <id>', 'the conversation to continue (default: a new one)')
    .option('--role <name>', 'who answers (default: assistant)')
    .option('--model <model>', 'such as openai:gpt-5.6')
    .option('--user <id>', 'whose memory to use')
    .addOption(labelOption("a label for each turn's run"))
    .action(async (words, options) => exit(await (await import('./chat.ts')).chat(words, options)))
  return program
}

/** Anything that this does not know is a bug, and is thrown on with its stack. */
function asStop(thrown: unknown): Stop {
  if (thrown instanceof Stop) return thrown
  if (thrown instanceof RondoError) return new Stop(EXIT.failed, thrown.code, explainRefusal(thrown))
  if (!(thrown instanceof Error && 'syscall' in thrown)) throw thrown
  const { code, path, message } = thrown as NodeJS.ErrnoException
  if (code === 'EISDIR') return misuse('that is a folder, and a file is needed')
  return misuse(code === 'ENOENT' ? `there is no file or folder ${path}` : message)
}

/** Runs the `rondo` command on the arguments after its name, and gives the exit code. */
export async function main(argv: string[]): Promise<number> {
  tolerateClosedPipes()
  let code: number = EXIT.ok
  try {
    await buildProgram((given) => {
      code = given
    }).parseAsync(argv, { from: 'user' })
    return code
  } catch (thrown) {
    if (thrown instanceof CommanderError) return thrown.exitCode === 0 ? EXIT.ok : EXIT.usage
    const stop = asStop(thrown)
    if (argv.includes('--json')) results.json({ error: { code: stop.code, message: stop.message } })
    notes.line(`rondo: ${stop.message}`, 'red')
    return stop.exitCode
  }
}
