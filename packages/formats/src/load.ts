import type { Tensor } from '@tensorferry/core';
import { Archive } from './archive.js';
import {
  checkOptions,
  pathOf,
  type Rules,
  TRANSFER_RULES,
  type TransferOptions,
} from './arguments.js';
import {
  allowedBy,
  chooseTarget,
  type Input,
  maxBytesOf,
  OPEN_RULES,
  type OpenOptions,
} from './choices.js';
import type { Contents, Metadata, TensorDescription } from './format.js';
import { attribute } from './messages.js';
import { type Request, readTensors } from './read-tensors.js';
import { recordOf, treeWith } from './stored-tree.js';
import { forEachInTurns } from './turns.js';

export interface LoadOptions extends OpenOptions, TransferOptions {}

/** Owns its tensors, and belongs to no `scope`. */
export interface Checkpoint extends Disposable {
  /** By flat name, in the file's order. */
  readonly tensors: Map<string, Tensor>;
  /** Each tensor as the file describes it, which names a GGUF tensor's quantization. */
  readonly descriptions: Map<string, TensorDescription>;
  readonly metadata: Metadata;
  /** A PyTorch checkpoint's whole tree, a .npy's tensor, or else a record of the tensors by name. */
  readonly value: unknown;
  /** Disposes every tensor that was loaded. To keep one, `retain()` it first. */
  dispose(): void;
}

const RULES: Rules<LoadOptions> = { ...OPEN_RULES, ...TRANSFER_RULES };

/** Reads a checkpoint's tensors onto any device. They do not depend on its files afterwards. */
export async function load(pathOrBytes: Input, options: LoadOptions = {}): Promise<Checkpoint> {
  try {
    checkOptions(options, RULES);
    options.signal?.throwIfAborted();
    // Copied, so that a caller may change the options for its next call without awaiting this one.
    return await loadFrom(pathOrBytes, { ...options });
  } catch (error) {
    throw attribute(error, 'load', pathOf(pathOrBytes));
  }
}

async function loadFrom(input: unknown, options: LoadOptions): Promise<Checkpoint> {
  const archive = new Archive(allowedBy(options));
  try {
    const contents = await archive.read(input);
    return await loadContents(contents, maxBytesOf(options, archive.size), options);
  } finally {
    await archive.close();
  }
}

async function loadContents(
  contents: Contents,
  maxBytes: number,
  options: LoadOptions,
): Promise<Checkpoint> {
  const requests: Request[] = [];
  const names: string[] = [];
  const descriptions: TensorDescription[] = [];
  await forEachInTurns(contents.tensors, ([name, stored]) => {
    const { device, dtype } = chooseTarget(name, stored, options);
    requests.push({ stored, device, dtype });
    names.push(name);
    descriptions.push(stored.description);
  });
  const owners = await readTensors(requests, maxBytes, options);
  const tensors = new Map<string, Tensor>();
  await forEachInTurns(names, (name, index) => tensors.set(name, owners[index]));
  const tree = await treeWith(contents, owners);
  return checkpointOf(
    { names, owners, descriptions },
    { tensors, metadata: contents.metadata, tree },
  );
}

interface Loaded {
  readonly names: readonly string[];
  readonly owners: readonly Tensor[];
  readonly descriptions: readonly TensorDescription[];
}

/** Few callers ask for all three ways to look a tensor up, and each costs a tenth of a small one's load. */
function checkpointOf(
  { names, owners, descriptions }: Loaded,
  { tensors, metadata, tree }: Pick<Checkpoint, 'tensors' | 'metadata'> & Pick<Contents, 'tree'>,
): Checkpoint {
  let byName: Checkpoint['descriptions'] | undefined;
  let whole = tree;
  const dispose = () => {
    for (const owner of owners) owner.dispose();
  };
  return {
    tensors,
    get descriptions() {
      byName ??= new Map(names.map((name, index) => [name, descriptions[index]]));
      return byName;
    },
    metadata,
    get value() {
      whole ??= { root: recordOf(names, owners) };
      return whole.root;
    },
    dispose,
    [Symbol.dispose]: dispose,
  };
}
