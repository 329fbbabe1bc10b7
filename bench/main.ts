/** `pnpm bench`. Run it from the repository's root; docs/performance.md gives the method. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { toChart } from './chart.js';
import { type Contender, ourselves, peer } from './contenders.js';
import { Contest } from './contest.js';
import { formatBytes, formatSeconds, messageOf, plainText } from './format.js';
import { Inputs } from './inputs.js';
import { LIBRARIES } from './libraries.js';
import { type Options, parseOptions } from './options.js';
import { blocksOf, summaryOf, toMarkdown, toTerminal } from './report.js';
import { type GroupResult, hasFailed, type Result, shareOf } from './results.js';
import { serve } from './serve.js';
import { chooseGroups, suiteFor } from './suites/index.js';
import { type Group, PEERS, type PeerName } from './workload.js';

async function benchmark(options: Options): Promise<void> {
  const ours = ourselves(options);
  const { device } = await ours.shared.greeting;
  const suite = options.suite ?? suiteFor(device);
  const groups = chooseGroups(suite, options);
  const inputs = new Inputs(temporaryFolder(options.folder), options.seed);
  const { peers, versions } = await start(ours, groups, inputs, { ...options, device });
  const about = [
    `The ${suite} suite on ${device} at scale ${options.scale}, with --seed ${options.seed}`,
    `${cpus()[0]?.model}, ${options.threads} threads, ${formatBytes(totalmem())}`,
    ...versions,
  ];
  const legend = `Started in ${formatSeconds(process.uptime())}. In brackets: the peer's time over ours.`;
  console.log(toTerminal([{ list: [...about, legend] }]));

  const contest = new Contest(ours, peers, inputs);
  const done: GroupResult[] = [];
  for (const group of groups) {
    const found = await runGroup(contest, group, options);
    const elapsed = found.results.reduce((sum, result) => sum + result.elapsed, 0);
    const took = { list: [`Took ${formatSeconds(elapsed)}`] };
    console.log(toTerminal([...blocksOf(found, options.all), took]));
    done.push(found);
    writeFiles(device, about, done, options);
  }
  await Promise.all([ours, ...peers.values()].map((contender) => contender.stop()));

  const failed = done.some(({ results }) => results.some(hasFailed));
  console.log(`\n${toTerminal([summaryOf(done)])}`);
  console.log(`${failed ? 'FAILED' : 'Finished'} in ${formatSeconds(process.uptime())}`);
  if (failed) process.exitCode = 1;
}

/** Starts every process and writes every input, so that neither happens during a turn. */
async function start(ours: Contender, groups: Group[], inputs: Inputs, options: Options) {
  const rows = groups.flatMap(({ rows, peers }) => rows.map((row) => ({ peers, ...row })));
  const peers = new Map<PeerName, Contender>();
  const startPeer = async (name: PeerName) => {
    const theirs = rows.filter((row) => row.peers.includes(name));
    if (theirs.length === 0) return [];
    const contender = peer(name, options);
    peers.set(name, contender);
    return contender.start(theirs).catch(async (error) => {
      peers.delete(name);
      await contender.stop();
      return [`${PEERS[name]} is missing: ${messageOf(error)}`];
    });
  };
  const [versions] = await Promise.all([
    Promise.all([ours.start(rows), ...options.peers.map(startPeer)]),
    ...rows.map(({ operation }) => inputs.fileFor(operation)),
  ]);
  return { peers, versions: versions.flat() };
}

async function runGroup(contest: Contest, { rows, ...group }: Group, options: Options) {
  const { seconds, limit = Number.POSITIVE_INFINITY } = options;
  const schedule = { budget: seconds * (group.effort ?? 1), turns: group.turns ?? 1 };
  const results: Result[] = [];
  for (const row of rows) {
    if (process.uptime() > limit) break;
    const result = await contest.run(row, row.peers ?? group.peers, schedule);
    const baseline = results.find(({ workload }) => workload.name === row.baseline);
    results.push({ ...result, share: baseline && shareOf(result, baseline) });
  }
  return { ...group, results, notRun: rows.length - results.length };
}

/** Written after every group, so that a run that is cut short keeps what it has. */
function writeFiles(device: string, about: string[], groups: GroupResult[], options: Options) {
  const { json, markdown, chart, all } = options;
  if (json) writeFileSync(json, `${JSON.stringify({ about, groups })}\n`);
  if (markdown) {
    const tables = groups.flatMap((group) => blocksOf(group, all));
    writeFileSync(markdown, toMarkdown([{ list: about }, ...tables, summaryOf(groups)]));
  }
  const title = `tensorferry on ${device}: the fastest peer's time over ours`;
  if (chart) writeFileSync(chart, toChart(title, groups));
}

function temporaryFolder(parent: string): string {
  const folder = mkdtempSync(join(parent, 'tensorferry-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  return folder;
}

try {
  const options = parseOptions();
  const { serve: library, device } = options;
  await (library ? serve(() => LIBRARIES[library](device)) : benchmark(options));
} catch (error) {
  console.error(`bench: ${plainText(messageOf(error))}`);
  process.exit(1);
}
