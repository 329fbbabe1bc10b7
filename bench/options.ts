import { randomInt } from 'node:crypto';
import { availableParallelism, tmpdir } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { SUITES } from './suites/index.js';
import { PEER_NAMES, PEERS, type PeerName } from './workload.js';

export interface Options {
  device: string;
  suite?: keyof typeof SUITES;
  filter?: RegExp;
  skip?: RegExp;
  peers: PeerName[];
  threads: number;
  scale: number;
  cases: number;
  seconds: number;
  timeout: number;
  limit?: number;
  seed: string;
  folder: string;
  json?: string;
  markdown?: string;
  chart?: string;
  all: boolean;
  serve?: string;
}

export function parseOptions(): Options {
  const suite = new Option('--suite <name>', "the workloads (default: the device's)");
  const threads = Number(process.env.TENSORFERRY_THREADS || availableParallelism());
  return new Command('pnpm bench')
    .description('Times tensorferry beside its peers, and checks that their results agree.')
    .option('--device <name>', 'cpu, cuda:1, webgpu, sim and so on', 'auto')
    .addOption(suite.choices(Object.keys(SUITES)))
    .option('--filter <regexp>', 'run only the rows whose "group: name" matches', pattern)
    .option('--skip <regexp>', 'leave out the rows whose "group: name" matches', pattern)
    .option('--peers <names>', `some of ${PEER_NAMES}, or none`, peerNames, PEER_NAMES)
    .option('--threads <count>', 'for tensorferry and PyTorch', positive, threads)
    .option('--scale <factor>', 'multiplies the sizes; 0.001 is a smoke run', positive, 1)
    .option('--cases <count>', 'in the sweep', positive, 60)
    .option('--seconds <budget>', 'the least time spent on samples for each figure', positive, 0.1)
    .option('--limit <seconds>', 'start no row after this long, and say which are left', positive)
    .option('--timeout <seconds>', 'when to give up on a process that is silent', positive, 30)
    .option(
      '--seed <text>',
      'for the inputs and the sweep; new in each run',
      String(randomInt(1e9)),
    )
    .option('--folder <path>', 'where checkpoints are written, then removed', tmpdir())
    .option('--json <file>', 'also write every sample here')
    .option('--markdown <file>', 'also write the tables here')
    .option('--chart <file>', 'also write an SVG chart of the headline ratios here')
    .option('--all', 'show every row of a large group, and not only the worst', false)
    .addOption(new Option('--serve <library>').hideHelp())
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
  throw new InvalidArgumentError(`Give some of ${PEER_NAMES}, or none.`);
}
