/** `pnpm bench`. Run it from the repository's root; docs/performance.md gives the method. */
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { type Contender, ourselves, type PeerName, peer } from './contenders.js';
import { Contest } from './contest.js';
import { formatBytes, formatSeconds, messageOf, plainText } from './format.js';
import { Inputs } from './inputs.js';
import { measureImport } from './measure.js';
import { type Options, parseOptions } from './options.js';
import { serve } from './ours/serve.js';
import { Report, terminalRow } from './report.js';
import { SUITES } from './suites.js';
import type { Workload } from './workload.js';

const USUAL_PEERS: Record<keyof typeof SUITES, PeerName[]> = {
  gpu: ['torch', 'cupy', 'jax'],
  cpu: ['torch', 'numpy'],
};
const IMPORT = 'Import of the package';

async function benchmark(options: Options): Promise<void> {
  const ours = ourselves(options);
  const { device } = await ours.shared.greeting;
  const suite = options.suite ?? (device === 'cpu' ? 'cpu' : 'gpu');
  const isChosen = (title: string) =>
    options.filter?.test(title) !== false && !options.skip?.test(title);
  const workloads = SUITES[suite](options.scale).filter(({ group, name }) =>
    isChosen(`${group}: ${name}`),
  );
  if (workloads.length === 0 && !isChosen(IMPORT)) {
    throw new Error(`no workload of the ${suite} suite is left; widen --filter or --skip`);
  }

  const inputs = new Inputs(temporaryFolder(options.folder), options.seed);
  const asked = (options.peers ?? USUAL_PEERS[suite]).map((name) =>
    peer(name, { ...options, device }),
  );
  const { peers, about } = await start(ours, asked, workloads, inputs);
  const machine = `${cpus()[0]?.model}, ${options.threads} threads, ${formatBytes(totalmem())}`;
  const report = new Report(
    [`The ${suite} suite on ${device} at scale ${options.scale}`, machine, ...about].map(plainText),
    peers.map(({ label }) => label),
  );
  console.log([...report.about, "In brackets: the peer's time over ours."].join('\n'));

  const contest = new Contest(ours, peers, inputs, options.seconds);
  for (const group of new Set(workloads.map(({ group }) => group))) {
    console.log(`\n${terminalRow(report.heading(group))}`);
    for (const workload of workloads.filter((workload) => workload.group === group)) {
      const result = await contest.run(workload);
      report.results.push(result);
      console.log(terminalRow(report.row(result)));
      writeFiles(report, options);
    }
    for (const means of report.means(group)) console.log(terminalRow(means));
    for (const remark of report.remarks(group)) console.log(`  ${remark}`);
  }
  await Promise.all([ours, ...asked].map((contender) => contender.stop()));

  if (isChosen(IMPORT)) report.closing.push(`${IMPORT}: ${formatSeconds(measureImport())}`);
  writeFiles(report, options);
  const verdict = report.failed ? 'FAILED' : 'Finished';
  console.log(
    ['', ...report.closing, `${verdict} in ${formatSeconds(process.uptime())}`].join('\n'),
  );
  if (report.failed) process.exitCode = 1;
}

/** Starts every process and writes every input, so that neither happens during a turn. */
async function start(ours: Contender, asked: Contender[], workloads: Workload[], inputs: Inputs) {
  const [about, greetings] = await Promise.all([
    ours.start(workloads),
    Promise.allSettled(asked.map((contender) => contender.start(workloads))),
    ...workloads.map(({ operation }) => inputs.fileFor(operation)),
  ]);
  const peers: Contender[] = [];
  for (const [index, greeting] of greetings.entries()) {
    const contender = asked[index];
    if (greeting.status === 'fulfilled') {
      peers.push(contender);
      about.push(...greeting.value);
    } else {
      await contender.stop();
      about.push(`${contender.label} is missing: ${messageOf(greeting.reason)}`);
    }
  }
  return { peers, about };
}

/** Written after every row, so that a run that is cut short keeps what it has. */
function writeFiles(report: Report, { json, markdown }: Options): void {
  const withoutOutputs = (key: string, value: unknown) => (key === 'outputs' ? undefined : value);
  if (json) writeFileSync(json, `${JSON.stringify(report, withoutOutputs, 1)}\n`);
  if (markdown) writeFileSync(markdown, report.toMarkdown());
}

function temporaryFolder(parent: string): string {
  const folder = mkdtempSync(join(parent, 'tensorferry-bench-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
  return folder;
}

try {
  const options = parseOptions();
  await (options.serve ? serve(options.device) : benchmark(options));
} catch (error) {
  console.error(`bench: ${plainText(messageOf(error))}`);
  process.exit(1);
}
