import { InvalidArgumentError } from 'commander';

const PREFIXES = 'KMGTP';

/** Text from a file, on one line and unable to steer a terminal or turn its neighbours round. */
export const showText = (text: string): string =>
  text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (character) =>
    character
      .split('')
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
      .join(''),
  );

export const showCount = (count: number, noun: string): string =>
  `${count.toLocaleString('en-US')} ${noun}${count === 1 ? '' : 's'}`;

export function showBytes(nbytes: number): string {
  const power = Math.min(Math.floor(Math.log2(nbytes) / 10), PREFIXES.length);
  return power > 0
    ? `${(nbytes / 1024 ** power).toFixed(1)} ${PREFIXES[power - 1]}iB`
    : `${nbytes} B`;
}

/** JSON's readers would round an integer past 2^53, so that one becomes a string. */
export function withoutBigints(_key: string, value: unknown): unknown {
  if (typeof value !== 'bigint') return value;
  return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
}

/** As Hugging Face reads them: 5GB is decimal, and 5GiB binary. */
export function parseBytes(text: string): number {
  const [, number, prefix, binary] = text.match(/^([\d.]+) *(?:([KMGTP])(i)?)?B?$/i) ?? [];
  const power = prefix ? PREFIXES.indexOf(prefix.toUpperCase()) + 1 : 0;
  const nbytes = Math.round(Number(number) * (binary ? 1024 : 1000) ** power);
  if (nbytes > 0) return nbytes;
  throw new InvalidArgumentError('Give a size above 0, such as 5GB, 500MiB or 1000000.');
}
