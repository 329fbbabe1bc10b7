/** Results as tables, and those as text for a terminal or as Markdown. */
import { formatBytes, formatNumber, formatSeconds, plainText } from './format.js';
import { formatVerdict, type Verdict, verdictsOf, verdictsOfMeans } from './goals.js';
import {
  type GroupResult,
  isMeasured,
  meanRatio,
  type Outcome,
  type Result,
  ratioTo,
  stallOf,
  worstBy,
} from './results.js';
import { PEER_NAMES, PEERS, type PeerName, type Workload } from './workload.js';

/** Rows of cells with the heading first, or a list of remarks. */
export type Block = { table: string[][] } | { list: string[] };

/** With `everyRow` unset, a large group is given by its worst rows. */
export function blocksOf(group: GroupResult, everyRow: boolean): Block[] {
  const { title, results, worst = Number.POSITIVE_INFINITY, baselines, notRun } = group;
  const left = notRun > 0 ? [`${title}: ${notRun} rows were not run, for lack of time`] : [];
  const remarks = { list: [...remarksOn(results), ...left] };
  if (results.length === 0) return [remarks];
  if (everyRow || results.length <= worst) {
    return [tableOf(title, group, results, true), remarks];
  }
  const byRatio = worstBy(results, (result) => ratioTo(result), worst);
  const byShare = worstBy(results, (result) => result.share, worst);
  const heading = `${title}: the worst of ${contested(results).length} against`;
  return [
    ...(byRatio.length > 0 ? [tableOf(`${heading} the peers`, group, byRatio, true)] : []),
    ...(byShare.length > 0 ? [tableOf(`${heading} ${baselines}`, group, byShare, false)] : []),
    { list: [...tally(results.flatMap(verdictsOf)), ...remarks.list] },
  ];
}

export function summaryOf(groups: GroupResult[]): Block {
  const results = groups.flatMap((group) => group.results);
  const checked = results.filter(({ check }) => check === 'checked').length;
  const verdicts = [...results.flatMap(verdictsOf), ...groups.flatMap(verdictsOfMeans)];
  return { list: [`${results.length} rows, ${checked} of them checked`, ...tally(verdicts)] };
}

export function toMarkdown(blocks: Block[]): string {
  const text = (cell: string) => plainText(cell).replace(/[\\|<`*[]/g, '\\$&');
  const paragraphs = blocks.map((block) => {
    if ('list' in block) return block.list.map((line) => `- ${text(line)}`).join('\n');
    const [heading, ...rows] = block.table;
    const cells = [heading, heading.map(() => '---'), ...rows];
    return cells.map((row) => `| ${row.map(text).join(' | ')} |`).join('\n');
  });
  return `${paragraphs.filter(Boolean).join('\n\n')}\n`;
}

export function toTerminal(blocks: Block[]): string {
  const lines = blocks.flatMap((block) => {
    if ('list' in block) return block.list.map((line) => `  ${plainText(line)}`);
    const { table } = block;
    const widths = table[0].map((_, at) => Math.max(...table.map((row) => row[at].length)));
    const padded = table.map((row) => row.map((cell, at) => cell.padEnd(widths[at])));
    return ['', ...padded.map((row) => row.join('  ').trimEnd())];
  });
  return lines.join('\n');
}

/** A column that no row fills is left out. */
function tableOf(title: string, group: GroupResult, shown: Result[], withMeans: boolean): Block {
  const heading = [title, 'tensorferry', 'Async', ...Object.values(PEERS), 'Notes', 'Target'];
  const rows = shown.map((result) => {
    const { workload, ours, twin } = result;
    const theirs = PEER_NAMES.map((peer) => {
      const ratio = ratioTo(result, peer);
      return figure(result.peers[peer], workload) + (ratio ? ` (${formatNumber(ratio)}x)` : '');
    });
    const figures = [figure(ours, workload), figure(twin, workload), ...theirs];
    return [workload.name, ...figures, notesOn(result, group), formatAll(verdictsOf(result))];
  });
  if (withMeans && (group.means || group.worst) && meanRatio(group.results).count > 0) {
    const byPeer = PEER_NAMES.map((peer) => formatMean(group.results, peer));
    const best = byPeer.filter(Boolean).length > 1 ? `${formatMean(group.results)} the best` : '';
    rows.push(['geometric mean', '', '', ...byPeer, best, formatAll(verdictsOfMeans(group))]);
  }
  const isUsed = (_: string, at: number) => rows.some((row) => row[at]);
  return { table: [heading, ...rows].map((row) => row.filter(isUsed)) };
}

function figure(outcome: Outcome | undefined, { measure, nbytes }: Workload): string {
  if (!outcome) return '';
  if (!isMeasured(outcome)) return outcome.refused === 'failed' ? 'FAILED' : '–';
  if (measure === 'memory') return formatBytes(outcome.cost);
  if (nbytes === undefined) return formatSeconds(outcome.cost);
  return `${formatNumber(nbytes / outcome.cost / 1e9)} GB/s`;
}

function notesOn(result: Result, { baselines }: GroupResult): string {
  const { workload, check, share } = result;
  const stall = workload.goals?.some((goal) => 'stall' in goal) ? stallOf(result) : undefined;
  const notes = [
    check === 'MISMATCH' && check,
    check === 'unchecked' && ratioTo(result) !== undefined && check,
    share && `${formatNumber(100 * share)}% of ${baselines}`,
    workload.note,
    stall !== undefined && `stall ${(stall * 1000).toFixed(1)} ms`,
  ];
  return notes.filter(Boolean).join(', ');
}

function formatMean(results: Result[], peer?: PeerName): string {
  const { mean, count } = meanRatio(results, peer);
  if (mean === undefined) return '';
  const { length } = contested(results);
  return `${formatNumber(mean)}x${count < length ? ` (${count} of ${length})` : ''}`;
}

/** Without the rows that are there only as baselines. */
const contested = (results: Result[]) =>
  results.filter(({ workload }) => workload.peers?.length !== 0);

const formatAll = (verdicts: Verdict[]) => verdicts.map(formatVerdict).join('; ');

function tally(verdicts: Verdict[]): string[] {
  if (verdicts.length === 0) return [];
  const [met, missed, unjudged] = [true, false, undefined].map(
    (kind) => verdicts.filter((verdict) => verdict.met === kind).length,
  );
  return [`Targets: ${met} met, ${missed} missed${unjudged ? `, ${unjudged} not judged` : ''}`];
}

/** What a peer cannot do is only a dash in the table, and its reason is in the JSON. */
function remarksOn(results: Result[]): string[] {
  return results.flatMap(({ workload, ours, twin, peers, mismatches }) => [
    ...mismatches.map((text) => `MISMATCH in ${workload.name}: ${text}`),
    ...Object.entries({ tensorferry: ours, 'tensorferry async': twin, ...peers }).flatMap(
      ([label, outcome]) =>
        outcome && !isMeasured(outcome) && outcome.refused === 'failed'
          ? [`${label} FAILED in ${workload.name}: ${outcome.reason}`]
          : [],
    ),
  ]);
}
