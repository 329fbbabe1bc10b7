import { type MetadataValue, type OpenCheckpoint, open } from '@tensorferry/formats';
import { showBytes, showCount, showText, withoutBigints } from './text.js';

const LONGEST_VALUE = 80;
/** One long name should not push every row's columns off the screen. */
const WIDEST_COLUMN = 100;

export async function inspect(path: string, json: boolean): Promise<string> {
  const file = await open(path);
  try {
    return json ? asJson(file) : asTable(file);
  } finally {
    file.dispose();
  }
}

function asJson({ format, metadata, entries }: OpenCheckpoint): string {
  const tensors = Array.from(entries, ([name, { dtype, shape, quantization, nbytes }]) => ({
    name,
    dtype,
    shape,
    quantization,
    nbytes,
  }));
  const json = JSON.stringify({ format, metadata, tensors }, withoutBigints, 2);
  return json.split('\n').map(showText).join('\n');
}

function asTable({ format, metadata, entries }: OpenCheckpoint): string {
  const tensors = Array.from(entries, ([name, { dtype, shape, quantization, nbytes }]) => [
    showText(name),
    quantization ? `${quantization} as ${dtype}` : dtype,
    `[${shape.join(', ')}]`,
    showBytes(nbytes),
  ]);
  const notes = Object.entries(metadata).map(([key, value]) => [showText(key), showValue(value)]);
  const nbytes = [...new Set(entries.values())].reduce((sum, entry) => sum + entry.nbytes, 0);
  return [
    ...table(['METADATA', 'VALUE'], notes),
    ...table(['TENSOR', 'DTYPE', 'SHAPE', 'SIZE'], tensors),
    `${format}: ${showCount(entries.size, 'tensor')}, ${showBytes(nbytes)}`,
  ].join('\n\n');
}

function showValue(value: MetadataValue): string {
  const text = typeof value === 'string' ? value : JSON.stringify(value, withoutBigints);
  if (text.length <= LONGEST_VALUE) return showText(text);
  const whole = showCount(...sizeOf(value));
  return `${showText(text.slice(0, LONGEST_VALUE))}… (${whole})`;
}

const sizeOf = (value: MetadataValue): [number, string] =>
  Array.isArray(value) ? [value.length, 'value'] : [String(value).length, 'character'];

/** One block of lines, or none if there are no rows. */
function table(heading: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  const widths = heading.map(({ length }, column) =>
    rows.reduce((most, row) => Math.max(most, Math.min(row[column].length, WIDEST_COLUMN)), length),
  );
  const line = (row: string[]) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]))
      .join('  ')
      .trimEnd();
  return [[heading, ...rows].map(line).join('\n')];
}
