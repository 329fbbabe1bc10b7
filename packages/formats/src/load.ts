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
import { treeWith } from './stored-tree.js';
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
  const descriptions = new Map<string, TensorDescription>();
  await forEachInTurns(contents.tensors, ([name, stored]) => {
    const { device, dtype } = chooseTarget(name, stored, options);
    requests.push({ stored, device, dtype });
    descriptions.set(name, stored.description);
  });
  const owners = await readTensors(requests, maxBytes, options);
  const dispose = () => {
    for (const owner of owners) owner.dispose();
  };
  const tensors = new Map<string, Tensor>();
  await forEachInTurns(descriptions.keys(), (name, index) => tensors.set(name, owners[index]));
  const value = await treeWith(contents, tensors);
  const { metadata } = contents;
  return { tensors, descriptions, metadata, value, dispose, [Symbol.dispose]: dispose };
}
