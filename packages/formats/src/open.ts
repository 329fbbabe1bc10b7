import type { Tensor } from '@tensorferry/core';
import { Archive } from './archive.js';
import { checkOptions, pathOf, showValue } from './arguments.js';
import {
  allowedBy,
  chooseTarget,
  type Input,
  maxBytesOf,
  OPEN_RULES,
  type OpenOptions,
  type Target,
} from './choices.js';
import { Entry, type ReadOptions } from './entry.js';
import type { Contents, FormatName, Metadata } from './format.js';
import { attribute, invalid } from './messages.js';
import { Session } from './session.js';
import type { StoredBytes, StoredTensor } from './stored.js';
import { recordOf, treeWith } from './stored-tree.js';

/** Owns the tensors that it reads, and belongs to no `scope`. */
export interface OpenCheckpoint extends Disposable {
  /** By flat name, in the file's order. */
  readonly entries: Map<string, Entry>;
  readonly metadata: Metadata;
  /** What `load` gives, with entries in place of tensors. */
  readonly value: unknown;
  readonly format: FormatName;
  /** The most that one read may allocate. */
  readonly maxBytes: number;
  /** Reads a tensor, or a slice of it, as a contiguous tensor of its own. */
  read(name: string, options?: ReadOptions): Promise<Tensor>;
  /** Closes the files and disposes every tensor that was read. To keep one, `retain()` it first. */
  dispose(): void;
}

/** Lists a checkpoint's tensors without reading them. `device` and `dtype` are its reads' defaults. */
export async function open(pathOrBytes: Input, options: OpenOptions = {}): Promise<OpenCheckpoint> {
  try {
    checkOptions(options, OPEN_RULES);
    return await openFrom(pathOrBytes, { ...options });
  } catch (error) {
    throw attribute(error, 'open', pathOf(pathOrBytes));
  }
}

async function openFrom(input: unknown, options: OpenOptions): Promise<OpenCheckpoint> {
  const path = pathOf(input);
  const archive = new Archive(allowedBy(options));
  try {
    const contents = await archive.read(input);
    const session = new Session(archive, path, maxBytesOf(options, archive.size));
    const entries = entriesOf(contents, options, session);
    const inOrder = [...entries.values()];
    const tree = await treeWith(contents, inOrder);
    const dispose = () => session.dispose();
    return {
      entries: new Map(entries),
      metadata: contents.metadata,
      value: tree ? tree.root : recordOf([...entries.keys()], inOrder),
      format: archive.format,
      maxBytes: session.maxBytes,
      async read(name, readOptions) {
        const entry = entries.get(name);
        if (entry) return entry.read(readOptions);
        const problem = `there is no tensor ${showValue(name)}; entries lists the names`;
        throw attribute(invalid(problem), 'read', path);
      },
      dispose,
      [Symbol.dispose]: dispose,
    };
  } catch (error) {
    await archive.close();
    throw error;
  }
}

/** Equal views of one storage are one entry, so that tied weights can be saved tied. */
function entriesOf({ tensors }: Contents, options: OpenOptions, session: Session) {
  const firstViews = new Map<StoredBytes, { stored: StoredTensor; target: Target; entry: Entry }>();
  const laterViews = new Map<StoredBytes, Map<string, Entry>>();
  const entries = new Map<string, Entry>();
  for (const [name, stored] of tensors) {
    const target = chooseTarget(name, stored, options);
    const entry = new Entry(name, stored, target, session);
    const first = firstViews.get(stored.storage);
    if (!first) {
      firstViews.set(stored.storage, { stored, target, entry });
      entries.set(name, entry);
      continue;
    }
    const known =
      laterViews.get(stored.storage) ?? new Map([[keyOf(first.stored, first.target), first.entry]]);
    laterViews.set(stored.storage, known);
    const key = keyOf(stored, target);
    if (!known.has(key)) known.set(key, entry);
    entries.set(name, known.get(key) ?? entry);
  }
  return entries;
}

/** Slow to make, so only storages with several views get one. */
const keyOf = ({ dtype, shape, strides, offset }: StoredTensor, target: Target) =>
  [dtype, shape, strides, offset, target.dtype, target.device].join(' ');
