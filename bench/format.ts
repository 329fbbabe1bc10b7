/** Three significant digits, or all of the whole part. */
export function formatNumber(value: number): string {
  return value >= 99.95 ? value.toFixed(0) : value.toPrecision(3);
}

export function formatBytes(nbytes: number): string {
  const units = ['B', 'KiB', 'MiB', 'GiB'];
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, nbytes)) / 10));
  return `${Number(formatNumber(nbytes / 1024 ** power))} ${units[power]}`;
}

export function formatSeconds(seconds: number): string {
  const units = ['s', 'ms', 'µs', 'ns'];
  const power = Math.min(3, Math.max(0, Math.ceil(-Math.log10(seconds) / 3)));
  return `${formatNumber(seconds * 1000 ** power)} ${units[power]}`;
}

/** One line, with no control characters for a terminal to act on. */
export function plainText(text: string): string {
  return text.replace(/[\p{Cc}\s]+/gu, ' ').trim();
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
