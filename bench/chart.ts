/** The headline ratios as an SVG bar chart, on a logarithmic scale about 1x. */
import { formatNumber, plainText } from './format.js';
import { type GroupResult, meanRatio, ratioTo, worstBy } from './results.js';

const [LABELS, PLOT, MARGIN, LINE] = [450, 400, 55, 17];
const COLOURS = { win: '#1a7f5a', loss: '#c9372c', text: '#222', rule: '#ddd' };

/** A heading, if it has no ratio. */
interface Line {
  label: string;
  ratio?: number;
}

export function toChart(title: string, groups: GroupResult[]): string {
  const lines = groups.filter(({ charted }) => charted).flatMap(linesOf);
  const powers = lines.map(({ ratio = 1 }) => Math.log2(ratio));
  const [least, most] = [Math.floor(Math.min(-1, ...powers)), Math.ceil(Math.max(1, ...powers))];
  const xOf = (power: number) => LABELS + Math.round((PLOT * (power - least)) / (most - least));
  const yOf = (line: number) => LINE * (line + 4);
  const [width, height] = [LABELS + PLOT + MARGIN, yOf(lines.length)];

  const rules = Array.from({ length: most - least + 1 }, (_, at) => {
    const power = least + at;
    const stroke = power === 0 ? COLOURS.text : COLOURS.rule;
    const label = power < 0 ? `1/${2 ** -power}` : `${2 ** power}x`;
    return [
      `<path d="M${xOf(power)} ${yOf(-1)}V${height - LINE / 2}" stroke="${stroke}"/>`,
      text(xOf(power), yOf(-1) - 4, label, 'text-anchor="middle"'),
    ];
  });
  const bars = lines.map(({ label, ratio }, at) => {
    if (ratio === undefined) return [text(8, yOf(at), label, 'font-weight="bold"')];
    const [left, right] = [xOf(Math.min(0, powers[at])), xOf(Math.max(0, powers[at]))];
    const fill = ratio < 1 ? COLOURS.loss : COLOURS.win;
    return [
      text(20, yOf(at), label),
      `<path d="M${left} ${yOf(at) - 4}H${right}" stroke="${fill}" stroke-width="12"/>`,
      text(right + 4, yOf(at), `${formatNumber(ratio)}x`, `fill="${fill}"`),
    ];
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" role="img"`,
    ` font-family="sans-serif" font-size="12" fill="${COLOURS.text}">`,
    `<title>${escaped(title)}</title>`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    text(8, LINE + 2, title, 'font-size="14" font-weight="bold"'),
    ...rules.flat(),
    ...bars.flat(),
    '</svg>\n',
  ].join('\n');
}

function linesOf({ title, results, worst }: GroupResult): Line[] {
  const [lowest] = worstBy(results, (result) => ratioTo(result), 1);
  if (!lowest) return [];
  const { mean, count } = meanRatio(results);
  const bars = worst
    ? [
        { label: `geometric mean of ${count}`, ratio: mean },
        { label: 'the worst', ratio: ratioTo(lowest) },
      ]
    : results.map((result) => ({ label: result.workload.name, ratio: ratioTo(result) }));
  return [{ label: title }, ...bars.filter(({ ratio }) => ratio !== undefined)];
}

function text(x: number, y: number, content: string, attributes = ''): string {
  return `<text ${`x="${x}" y="${y}" ${attributes}`.trim()}>${escaped(content)}</text>`;
}

function escaped(content: string): string {
  return plainText(content).replace(/[<>&]/g, (character) => `&#${character.charCodeAt(0)};`);
}
