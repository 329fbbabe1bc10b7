import { type DType, FerryError } from '@tensorferry/core';
import { formatOfPath, type OpenCheckpoint, open, save } from '@tensorferry/formats';
import { showBytes, showCount, withoutBigints } from './text.js';

export interface ConvertFlags {
  readonly dtype?: DType;
  readonly maxShardSize?: number;
  readonly maxBytes?: number;
}

const STOP_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Copies the tensors piece by piece, and resolves to notes on whatever else was left behind. */
export async function convert(input: string, output: string, flags: ConvertFlags) {
  const { dtype, maxShardSize: maxShardBytes, maxBytes } = flags;
  const file = await open(input, { dtype, maxBytes });
  try {
    const format = formatOfPath(output);
    const keepsTree = file.format === 'pytorch' && format === 'pytorch';
    const metadata = format === 'safetensors' ? textMetadata(file) : undefined;
    checkSize(file, format === 'pytorch');
    await withProgressBar((onProgress) =>
      untilStopped((signal) => {
        const options = { metadata, maxShardBytes, signal, onProgress };
        return save(output, keepsTree ? file.value : file.entries, options);
      }),
    );
    return notesOn(file, keepsTree, metadata !== undefined);
  } finally {
    file.dispose();
  }
}

/** A few bytes of a file can describe a tensor that would fill the disk. */
function checkSize({ entries, maxBytes }: OpenCheckpoint, keepsTies: boolean): void {
  const written = [...(keepsTies ? new Set(entries.values()) : entries.values())];
  const total = written.reduce((sum, { nbytes }) => sum + nbytes, 0);
  if (total <= maxBytes) return;
  const problem = `the tensors take ${showBytes(total)}, and the limit is ${showBytes(maxBytes)}`;
  throw new FerryError('BAD_FILE', `${problem}; if you trust the file, raise --max-bytes`);
}

function textMetadata({ metadata, entries }: OpenCheckpoint): Record<string, string> {
  const notes = Object.entries(metadata).map(([key, value]) => [
    key,
    typeof value === 'object' ? JSON.stringify(value, withoutBigints) : String(value),
  ]);
  const types = [...entries].flatMap(([name, { quantization }]) =>
    quantization ? [[`quantization.${name}`, quantization]] : [],
  );
  return Object.fromEntries([...notes, ...types]);
}

function notesOn(file: OpenCheckpoint, keepsTree: boolean, keepsMetadata: boolean): string[] {
  const notes: string[] = [];
  const quantized = [...file.entries.values()].filter(({ quantization }) => quantization).length;
  if (quantized > 0)
    notes.push(`copied ${showCount(quantized, 'quantized tensor')} as raw uint8 blocks`);
  if (!keepsMetadata && Object.keys(file.metadata).some((key) => key !== 'format')) {
    notes.push('left out the metadata, which only .safetensors holds');
  }
  if (!keepsTree && holdsOtherValues(file)) {
    notes.push('left out the values that are not tensors, which only .pt holds');
  }
  return notes;
}

function holdsOtherValues({ value, entries }: OpenCheckpoint): boolean {
  const tensors = new Set<unknown>(entries.values());
  // A set visits what is added while it is being walked, and visits nothing twice.
  const parts = new Set([value]);
  for (const part of parts) {
    if (tensors.has(part)) continue;
    if (typeof part !== 'object' || part === null || ArrayBuffer.isView(part)) return true;
    const isCollection = part instanceof Map || part instanceof Set;
    for (const child of isCollection ? part.values() : Object.values(part)) parts.add(child);
  }
  return false;
}

/** The bar draws only on a terminal. */
async function withProgressBar(
  work: (onProgress: (done: number, total: number) => void) => Promise<void>,
): Promise<void> {
  const { SingleBar, Presets } = (await import('cli-progress')).default;
  const bar = new SingleBar(
    {
      format: '{bar} {percentage}%  {value} of {total}  {eta_formatted} left',
      formatValue: (value, _, kind) =>
        kind === 'value' || kind === 'total' ? showBytes(value) : String(value),
      barsize: 30,
      clearOnComplete: true,
      linewrap: true,
    },
    Presets.shades_classic,
  );
  try {
    await work((done, total) => (bar.isActive ? bar.update(done) : bar.start(total, done)));
  } finally {
    bar.stop();
  }
}

/** Lets the save remove its temporary files, and then dies of the signal, as a shell expects. */
async function untilStopped(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const stop = new AbortController();
  const abort = (name: NodeJS.Signals) => stop.abort(name);
  // Not `once`: under npx or timeout, one Ctrl-C arrives twice.
  for (const name of STOP_SIGNALS) process.on(name, abort);
  try {
    await work(stop.signal);
  } finally {
    for (const name of STOP_SIGNALS) process.off(name, abort);
    if (stop.signal.aborted) process.kill(process.pid, stop.signal.reason);
  }
}
