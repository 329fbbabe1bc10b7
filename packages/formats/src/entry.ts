// A tensor of an open file, which is read only when asked for.
import {
  type DeviceLike,
  type DType,
  dtypeWidth,
  empty,
  emptyAll,
  FerryError,
  readInto,
  Tensor,
  type TensorSpec,
} from '@tensorferry/core';
import {
  checkOptions,
  isRecord,
  type Rules,
  TRANSFER_RULES,
  type TransferOptions,
} from './arguments.js';
import { checkMaxBytes, checkTargetDType, DEVICE_RULE, type Target } from './choices.js';
import { Filling, fileEntry } from './filling.js';
import { byteCount, isRowMajor } from './format.js';
import type { LazyTensor } from './item.js';
import { invalid, showShape } from './messages.js';
import type { Session } from './session.js';
import { readFrom, type StoredTensor } from './stored.js';

/** As for `Tensor.slice`. */
export interface Slice {
  readonly dim: number;
  readonly start?: number | undefined;
  readonly end?: number | undefined;
}

export interface ReadOptions extends TransferOptions {
  readonly slice?: Slice | undefined;
  readonly device?: DeviceLike | undefined;
  /** Casts this tensor, whatever its kind. */
  readonly dtype?: DType | undefined;
  /** A tensor or view of the same shape, on any device, to fill and return in place of a new one. */
  readonly into?: Tensor | undefined;
}

/** Some of a stored tensor's elements. */
interface View {
  readonly shape: readonly number[];
  readonly strides: readonly number[];
  readonly offset: number;
}

/** The most that saving an entry holds in memory. */
export const PIECE_BYTES = 32 * 2 ** 20;

const RULES: Rules<ReadOptions> = {
  slice: [
    '{ dim, start, end }',
    (value) =>
      isRecord(value) && Object.keys(value).every((key) => ['dim', 'start', 'end'].includes(key)),
  ],
  device: DEVICE_RULE,
  dtype: ['a dtype', (value) => typeof value === 'string'],
  into: ['a tensor', (value) => value instanceof Tensor],
  ...TRANSFER_RULES,
};

/** `save` takes it in place of a tensor, and copies it piece by piece. */
export class Entry implements LazyTensor {
  readonly shape: readonly number[];
  readonly dtype: DType;
  /** GGUF's name for a block format, such as `'Q4_K'`. The tensor is then its raw blocks. */
  declare readonly quantization?: string;
  readonly #name: string;
  readonly #stored: StoredTensor;
  readonly #device: DeviceLike;
  readonly #session: Session;

  /** @internal */
  constructor(name: string, stored: StoredTensor, target: Target, session: Session) {
    const { shape, quantization } = stored.description;
    this.shape = shape;
    this.dtype = target.dtype;
    if (quantization) this.quantization = quantization;
    this.#name = name;
    this.#stored = stored;
    this.#device = target.device;
    this.#session = session;
  }

  get nbytes(): number {
    return byteCount(this);
  }

  /** The same as the open file's `read`. */
  read(options: ReadOptions = {}): Promise<Tensor> {
    return this.#session.use(this.#name, async () => {
      checkOptions(options, RULES);
      const { slice, into, signal, onProgress, device = this.#device } = options;
      signal?.throwIfAborted();
      const view = slice ? sliced(this.#stored, slice) : this.#stored;
      const wish = into?.dtype ?? options.dtype ?? this.dtype;
      const dtype = checkTargetDType(this.#name, this.#stored, wish);
      const fill = (tensor: Tensor) => this.#fill(tensor, view, { signal, onProgress });
      if (into) {
        checkInto(into, view, options);
        // Nothing has awaited yet, so the read takes its place in the tensor's call order.
        await fill(into);
        await this.#session.turn();
        return into;
      }
      const spec = { shape: view.shape, dtype, device };
      if (String(device) !== 'meta') checkMaxBytes(byteCount(spec), this.#session.maxBytes);
      await this.#session.turn();
      return this.#session.adopt(await filled(spec, fill));
    });
  }

  /** @internal Lends `use` a tensor for each entry, all read in one batch. */
  static lendAll(
    entries: readonly Entry[],
    signal: AbortSignal,
    use: (tensors: readonly Tensor[]) => Promise<void>,
  ): Promise<void> {
    const lend = async () => {
      const tensors = await emptyAll(entries);
      try {
        const filling = new Filling();
        for (const [index, entry] of entries.entries()) {
          const stored = entry.#stored;
          const strides = stored.hasRowMajorStrides ? undefined : stored.strides;
          filling.add(tensors[index], stored, stored.offset, strides);
        }
        await filling.run({ signal });
        await use(tensors);
      } finally {
        for (const tensor of tensors) tensor.dispose();
      }
    };
    const lendWithin = ([session, ...others]: Session[]): Promise<void> =>
      session ? session.use(undefined, () => lendWithin(others)) : lend();
    return lendWithin([...new Set(entries.map((entry) => entry.#session))]);
  }

  /** @internal Lends the elements to `use` in row-major order, a piece at a time. */
  forEachPiece(signal: AbortSignal, use: (piece: Tensor) => Promise<void>): Promise<void> {
    const stored = this.#stored;
    const { source } = stored.storage;
    const width = Math.max(dtypeWidth(this.dtype), dtypeWidth(stored.dtype));
    const eachPiece = async (fill: (tensor: Tensor, view: View) => Promise<void>) => {
      for (const view of piecesOf(stored, PIECE_BYTES / width)) {
        const spec = { shape: view.shape, dtype: this.dtype };
        const piece = await filled(spec, (tensor) => fill(tensor, view));
        await use(piece).finally(() => piece.dispose());
      }
    };
    return this.#session.use(undefined, () => {
      if ('handle' in source || !isRowMajor(stored.shape, stored.strides)) {
        return eachPiece((tensor, view) => this.#fill(tensor, view, { signal }));
      }
      // The pieces follow each other, so one pass over the stream serves them all.
      return readFrom(source, (reader) =>
        eachPiece((tensor, view) => {
          const entry = fileEntry(tensor, stored, view.offset, view.strides);
          const position = view.offset === stored.offset ? entry.position : 0;
          return readInto([{ ...entry, position }], reader, { signal });
        }),
      );
    });
  }

  async #fill(tensor: Tensor, view: View, options: TransferOptions): Promise<void> {
    if (tensor.numel === 0) return;
    const entry = fileEntry(tensor, this.#stored, view.offset, view.strides);
    await readFrom(this.#stored.storage.source, (from) => readInto([entry], from, options));
    options.signal?.throwIfAborted();
  }
}

async function filled(spec: TensorSpec, fill: (tensor: Tensor) => Promise<void>): Promise<Tensor> {
  const [tensor] = await emptyAll([spec]);
  try {
    await fill(tensor);
    return tensor;
  } catch (error) {
    tensor.dispose();
    throw error;
  }
}

/** A tensor with no memory does the arithmetic, so the rules and the errors are those of `slice`. */
function sliced(stored: StoredTensor, { dim, start, end }: Slice): View {
  const storage = empty([stored.end], { dtype: stored.dtype, device: 'meta' });
  try {
    return storage.asStrided(stored.shape, stored.strides, stored.offset).slice(dim, start, end);
  } finally {
    storage.dispose();
  }
}

function checkInto(into: Tensor, { shape }: View, { device, dtype = into.dtype }: ReadOptions) {
  if (device !== undefined || dtype !== into.dtype) {
    throw invalid('into has a device and a dtype of its own; leave those options out');
  }
  const [given, needed] = [into.shape, shape].map(showShape);
  if (given !== needed) {
    throw new FerryError('SHAPE_MISMATCH', `into has shape ${given}; give one of shape ${needed}`);
  }
}

function* piecesOf({ shape, strides, offset }: View, limit: number): Generator<View> {
  const count = shape.reduce((product, size) => product * size, 1);
  if (count <= limit) return yield { shape, strides, offset };
  const rows = Math.floor(limit / (count / shape[0]));
  for (let row = 0; row < shape[0]; row += rows || 1) {
    const start = offset + row * strides[0];
    if (rows > 0) {
      yield { shape: shape.with(0, Math.min(rows, shape[0] - row)), strides, offset: start };
    } else {
      yield* piecesOf({ shape: shape.slice(1), strides: strides.slice(1), offset: start }, limit);
    }
  }
}
