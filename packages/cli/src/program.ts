import { readFileSync } from 'node:fs';
import { backendReports, FerryError } from '@tensorferry/core';
import { Command, CommanderError } from 'commander';
import { type ConformanceFlags, testBackend } from './conformance.js';
import { describeMachine } from './doctor.js';
import { addFileCommands } from './file-commands.js';
import { registerFromEnvironment } from './plugins.js';

export interface Terminal {
  out(text: string): void;
  err(text: string): void;
}

const FAILURE = 1;
const MISUSE = 2;
const CONFORMANCE_CODES = { passed: 0, failed: FAILURE, 'not run': 3 };

/** Runs the command on the backends that are registered, and returns its exit code. */
export async function run(args: readonly string[], terminal: Terminal): Promise<number> {
  const out = (text: string) => terminal.out(printable(text));
  const err = (text: string) => terminal.err(printable(text));
  let exitCode = 0;
  try {
    const program = createProgram({ out, err }, (code) => {
      exitCode = code;
    });
    await program.parseAsync(args, { from: 'user' });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : MISUSE;
    if (!(error instanceof FerryError || isSystemError(error))) throw error;
    err(`error: ${error.message}\n`);
    return error.code === 'INVALID_ARGUMENT' ? MISUSE : FAILURE;
  }
}

function createProgram({ out, err }: Terminal, exitWith: (code: number) => void): Command {
  const manifest = readFileSync(new URL('../package.json', import.meta.url), 'utf8');
  const version: string = JSON.parse(manifest).version;
  const program = new Command('tensorferry')
    .description('Tensors on any device for Node.js')
    .version(version)
    .configureOutput({ writeOut: out, writeErr: err })
    .showHelpAfterError('Run `tensorferry --help` for the commands and options.')
    .hook('preAction', registerFromEnvironment)
    .exitOverride();

  addFileCommands(program, { out, err });

  program
    .command('doctor')
    .description('list each backend and its devices, and say why any is missing')
    .option('--json', 'print the report as JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const machine = {
        version,
        node: process.versions.node,
        platform: `${process.platform}-${process.arch}`,
        backends: await backendReports(),
      };
      out(`${json ? JSON.stringify(machine, null, 2) : describeMachine(machine)}\n`);
      // A machine with no GPU is healthy. One with no host memory can do nothing.
      if (!machine.backends.some(({ type, deviceCount }) => type === 'cpu' && deviceCount > 0)) {
        throw new FerryError('DEVICE_UNAVAILABLE', 'the cpu backend is needed and did not start');
      }
    });

  program
    .command('conformance')
    .description('test a backend against the contract that every backend must keep')
    .argument('<backend>', 'a device type, or a package or file whose default export is a plugin')
    .option('--json', 'print the report as JSON')
    .option('--seed <number>', 'pick the random cases (default: 1)', Number)
    .option('--effort <level>', 'quick, normal or thorough (default: normal)')
    .option('--only <text>', 'run the checks whose names contain this')
    .option('--bail', 'skip what is left after the first failure')
    .option('--timeout <ms>', 'fail a check that waits this long (default: 120000)', Number)
    .addHelpText('after', '\nExits with 0 if it passed, 1 if it failed and 3 if it was not run.')
    .action(async (target: string, flags: ConformanceFlags) => {
      exitWith(CONFORMANCE_CODES[await testBackend(target, flags, out)]);
    });

  return program;
}

/** Such as a missing file or a full disk. */
const isSystemError = (error: unknown): error is NodeJS.ErrnoException =>
  error instanceof Error && 'code' in error && /^E[A-Z]+$/.test(String(error.code));

/** Arguments and drivers' messages are echoed, so control characters become escapes, as in JSON. */
function printable(text: string): string {
  return text.replace(
    /[^\P{Cc}\n]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
