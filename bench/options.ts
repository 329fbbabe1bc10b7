import { availableParallelism, tmpdir } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { PEERS, type PeerName } from './contenders.js';
import { SUITES } from './suites.js';

export interface Options {
  device: string;
  suite?: keyof typeof SUITES;
  filter?: RegExp;
  skip?: RegExp;
  peers?: PeerName[];
  threads: number;
  scale: number;
  seconds: number;
  timeout: number;
  seed: string;
  folder: string;
  json?: string;
  markdown?: string;
  serve?: boolean;
}

export function parseOptions(): Options {
  const suite = new Option('--suite <name>', "the workloads (default: the device's)");
  const threads = Number(process.env.TENSORFERRY_THREADS || availableParallelism());
  return new Command('pnpm bench')
    .description('Times tensorferry beside its peers, and checks that their results agree.')
    .option('--device <name>', 'cpu, cuda:1, sim and so on', 'auto')
    .addOption(suite.choices(Object.keys(SUITES)))
    .option('--filter <regexp>', 'run only the rows whose "group: name" matches', pattern)
    .option('--skip <regexp>', 'leave out the rows whose "group: name" matches', pattern)
    .option('--peers <names>', `some of ${Object.keys(PEERS)}, or none`, peerNames)
    .option('--threads <count>', 'for tensorferry and PyTorch', positive, threads)
    .option('--scale <factor>', 'multiplies the sizes; 0.001 is a smoke run', positive, 1)
    .option('--seconds <budget>', 'the least time spent on samples for each figure', positive, 0.1)
    .option('--timeout <seconds>', 'when to give up on a process that is silent', positive, 30)
    .option('--seed <text>', 'for the random inputs', '1')
    .option('--folder <path>', 'where checkpoints are written, then removed', tmpdir())
    .option('--json <file>', 'also write every sample here')
    .option('--markdown <file>', 'also write the tables here')
    .addOption(new Option('--serve').hideHelp())
    .parse()
    .opts<Options>();
}

function pattern(text: string): RegExp {
  return new RegExp(text, 'i');
}

function positive(text: string): number {
  const value = Number(text);
  if (value > 0 && Number.isFinite(value)) return value;
  throw new InvalidArgumentError('Give a number above zero.');
}

function peerNames(text: string): PeerName[] {
  const names = text === 'none' ? [] : [...new Set(text.split(','))];
  if (names.every((name): name is PeerName => Object.hasOwn(PEERS, name))) return names;
  throw new InvalidArgumentError(`Give some of ${Object.keys(PEERS)}, or none.`);
}
