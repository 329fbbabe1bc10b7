/** Results as table cells, and those as text for a terminal or as Markdown. */
import { isMeasured, type Outcome, type Result } from './contest.js';
import { formatBytes, formatNumber, formatSeconds, plainText } from './format.js';
import type { Workload } from './workload.js';

const NAME_WIDTH = 58;
const CELL_WIDTH = 19;

export class Report {
  readonly results: Result[] = [];
  /** Whole-run facts that follow the tables. */
  readonly closing: string[] = [];

  constructor(
    readonly about: string[],
    readonly peers: string[],
  ) {}

  get failed(): boolean {
    return this.results.some(
      ({ ours, peers, check }) =>
        check === 'MISMATCH' ||
        [ours, ...Object.values(peers)].some((one) => !isMeasured(one) && one.refused === 'failed'),
    );
  }

  heading(group: string): string[] {
    return [group, 'tensorferry', ...this.peers, 'Notes'];
  }

  row(result: Result): string[] {
    const { workload, ours, peers, check } = result;
    const theirs = this.peers.map((label) => {
      const ratio = ratioTo(peers[label], result);
      return figure(peers[label], workload) + (ratio ? ` (${formatNumber(ratio)}x)` : '');
    });
    const notes: string[] = [check];
    const ceiling = this.results.find((other) => other.workload.name === workload.ceiling);
    const share = ceiling && rate(ours, workload) / rate(ceiling.ours, ceiling.workload);
    const best = 'checkpoint' in workload.operation ? 'one file' : 'flat';
    if (share) notes.push(`${Math.round(100 * share)}% of ${best}`);
    if (isMeasured(ours) && ours.stall !== undefined) {
      notes.push(`stall ${(ours.stall * 1000).toFixed(1)} ms`);
    }
    return [workload.name, figure(ours, workload), ...theirs, notes.join(', ')];
  }

  /** The group's geometric means as a row, or as none if it has no ratios. */
  means(group: string): string[][] {
    const results = this.#resultsOf(group);
    const mean = (ratioOf: (result: Result) => number | undefined) => {
      const logs = results.flatMap((result) => ratioOf(result) ?? []).map(Math.log);
      if (logs.length === 0) return '';
      const value = Math.exp(logs.reduce((sum, log) => sum + log) / logs.length);
      const partial = logs.length < results.length ? ` (${logs.length} of ${results.length})` : '';
      return `${formatNumber(value)}x${partial}`;
    };
    const best = mean(ratioToBest);
    if (!best) return [];
    const byPeer = this.peers.map((label) => mean((one) => ratioTo(one.peers[label], one)));
    return [['geometric mean', '', ...byPeer, `${best} the best peer of each row`]];
  }

  /** Each reason once: many rows of a group may share it. */
  remarks(group: string): string[] {
    const lines = this.#resultsOf(group).flatMap(({ workload, ours, peers, mismatches }) => [
      ...mismatches.map((text) => `MISMATCH in ${workload.name}: ${text}`),
      ...Object.entries({ tensorferry: ours, ...peers }).flatMap(([label, outcome]) =>
        isMeasured(outcome) ? [] : [`${label} ${outcome.refused}: ${outcome.reason}`],
      ),
    ]);
    return [...new Set(lines.map(plainText))];
  }

  toMarkdown(): string {
    const list = (lines: string[]) => lines.map((line) => `- ${line}`).join('\n');
    const groups = new Set(this.results.map(({ workload }) => workload.group));
    const tables = [...groups].flatMap((group) => {
      const heading = this.heading(group);
      const rows = this.#resultsOf(group).map((result) => this.row(result));
      const cells = [heading, heading.map(() => '---'), ...rows, ...this.means(group)];
      return [cells.map((row) => `| ${row.join(' | ')} |`).join('\n'), list(this.remarks(group))];
    });
    return `${[list(this.about), ...tables, list(this.closing)].filter(Boolean).join('\n\n')}\n`;
  }

  #resultsOf(group: string): Result[] {
    return this.results.filter(({ workload }) => workload.group === group);
  }
}

/** Widths are fixed, so that a row can be printed before the next is known. */
export function terminalRow([name, ...cells]: string[]): string {
  const padded = cells.map((cell) => cell.padEnd(CELL_WIDTH));
  return [name.padEnd(NAME_WIDTH), ...padded].join(' ').trimEnd();
}

function figure(outcome: Outcome, workload: Workload): string {
  if (!isMeasured(outcome)) return outcome.refused === 'failed' ? 'FAILED' : 'unsupported';
  if (workload.measure === 'memory') return formatBytes(outcome.cost);
  if (workload.nbytes === undefined) return formatSeconds(outcome.cost);
  return `${formatNumber(rate(outcome, workload) / 1e9)} GB/s`;
}

function rate(outcome: Outcome, { nbytes = Number.NaN }: Workload): number {
  return isMeasured(outcome) ? nbytes / outcome.cost : Number.NaN;
}

/** How many times faster we are. A wrong result has no speed. */
function ratioTo(theirs: Outcome, { ours, workload, check }: Result): number | undefined {
  if (check === 'MISMATCH' || workload.measure === 'memory') return undefined;
  return isMeasured(ours) && isMeasured(theirs) ? theirs.cost / ours.cost : undefined;
}

function ratioToBest(result: Result): number | undefined {
  const ratios = Object.values(result.peers).flatMap((theirs) => ratioTo(theirs, result) ?? []);
  return ratios.length > 0 ? Math.min(...ratios) : undefined;
}
