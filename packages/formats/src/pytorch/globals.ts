// Every name that a pickle may use, with what stands in for it here. Any other is refused.
import { type PlatformPath, posix, win32 } from 'node:path';
import { DTYPES, type DType } from '@tensorferry/core';
import { quote, unsupported } from '../messages.js';
import { NUMPY_FUNCTIONS } from './numpy-objects.js';
import {
  type Budget,
  type Callable,
  Collection,
  countOf,
  countsOf,
  Global,
  instanceOf,
  itemsOf,
  malformed,
  Namespace,
  type Signs,
  StorageId,
  TorchTensor,
  textOf,
} from './objects.js';
import { STORAGE_CLASSES } from './spec.js';

const REBUILD = 'torch._utils._rebuild';
const LONGEST_KEY = 256;

const FUNCTIONS: Readonly<Record<string, Callable>> = {
  [`${REBUILD}_tensor`]: (args, budget) => rebuildTensor(args, budget),
  [`${REBUILD}_tensor_v2`]: (args, budget) => rebuildTensor(args, budget, args[6]),
  [`${REBUILD}_tensor_v3`]: (args, budget) =>
    rebuildTensor(args, budget, args[7], dtypeOf(args[6])),
  [`${REBUILD}_parameter`]: firstTensor,
  [`${REBUILD}_parameter_with_state`]: firstTensor,
  [`${REBUILD}_device_tensor_from_cpu_tensor`]: firstTensor,
  'torch._tensor._rebuild_from_type_v2': rebuildWithAttributes,
  'torch.Size': ([sizes], budget) => budget.copy('tuple', itemsOf(sizes, 'a size')),
  'torch.device': ([type, index]) =>
    textOf(type, 'a device') + (typeof index === 'number' ? `:${index}` : ''),
  'torch.torch_version.TorchVersion': ([version]) => textOf(version, 'a version'),

  'collections.OrderedDict': dictOf,
  'collections.Counter': dictOf,
  'collections.defaultdict': () => new Collection('dict'),
  'argparse.Namespace': () => new Namespace(),
  'types.SimpleNamespace': () => new Namespace(),
  'pathlib.PosixPath': pathWith(posix),
  'pathlib.PurePosixPath': pathWith(posix),
  'pathlib.WindowsPath': pathWith(win32),
  'pathlib.PureWindowsPath': pathWith(win32),
  'builtins.set': setOf,
  'builtins.frozenset': setOf,
  'builtins.complex': ([re = 0, im = 0]) => new Collection('dict', ['re', re, 'im', im]),
  'builtins.bytes': bytesOf,
  'builtins.bytearray': bytesOf,
  '_codecs.encode': bytesOf,
  ...NUMPY_FUNCTIONS,
};

/** Passed as arguments, and never called. */
const CLASSES = [
  'torch.Tensor',
  'torch.nn.parameter.Parameter',
  'numpy.ndarray',
  ...['dict', 'list', 'int', 'long', 'float'].map((name) => `builtins.${name}`),
];

/** Python 2, Python 3.13 and NumPy 2 have their own names for the same modules. */
const USUAL_MODULES: ReadonlyMap<string, string> = new Map([
  ['__builtin__', 'builtins'],
  ['pathlib._local', 'pathlib'],
  ['numpy._core.multiarray', 'numpy.core.multiarray'],
  ['numpy._core.numeric', 'numpy.core.numeric'],
]);

const GLOBALS: ReadonlyMap<string, Global> = new Map(
  [
    ...Object.entries(FUNCTIONS).map(([name, call]) => new Global(name, call)),
    ...CLASSES.map((name) => new Global(name)),
    ...DTYPES.map((dtype) => new Global(`torch.${dtype}`, undefined, dtype)),
    ...[...STORAGE_CLASSES].flatMap(([dtype, name]) =>
      ['torch', 'torch.cuda'].map((module) => new Global(`${module}.${name}`, undefined, dtype)),
    ),
    new Global('torch.storage.UntypedStorage', undefined, 'uint8'),
  ].map((global) => [global.name, global]),
);

/** Kinds of tensor that PyTorch has and we do not, each with the way out. */
const FOREIGN_TENSORS: readonly (readonly [RegExp, string])[] = [
  [/^torch\..*(sparse|_get_layout)/, 'a sparse tensor; save its to_dense()'],
  [
    /^torch\.(_utils\._rebuild_qtensor|QU?Int|qu?int|per_(tensor|channel)_)/,
    'a quantized tensor; save its dequantize()',
  ],
  [/^torch\..*nested/, 'a nested tensor; save its unbind()'],
  [/^torch\._utils\._rebuild_meta/, 'a meta tensor, which has no data; save real weights'],
  [
    /^torch\.(complex32|u?int\d|bits\w+)$/,
    'a dtype that is not supported; save its view(torch.uint8)',
  ],
];

export function findGlobal(module: string, name: string): Global {
  const global = GLOBALS.get(`${USUAL_MODULES.get(module) ?? module}.${name}`);
  if (global) return global;
  const path = `${module}.${name}`;
  const foreign = FOREIGN_TENSORS.find(([pattern]) => pattern.test(path));
  if (foreign) throw unsupported(`${quote(path)} marks ${foreign[1]}`);
  throw notWeights(`the pickled Python object ${quote(path)}, which only its own code can rebuild`);
}

export const notWeights = (what: string) =>
  unsupported(
    `the file holds ${what}; in Python, save the state dict, with only plain values beside it: torch.save(model.state_dict(), path)`,
  );

/** From `('storage', class, key, device, count)`, and in legacy files a window after those. */
export function storageIdOf(id: unknown): StorageId {
  const [tag, type, key, , count, window = null] = itemsOf(id, 'a reference', 'tuple');
  if (tag !== 'storage') throw malformed('it refers to something that is not a storage');
  const whole = new StorageId(textOf(key, 'a key'), dtypeOf(type), countOf(count, 'a size'));
  // Keys are looked up once for each tensor, and PyTorch's are short numbers.
  if (whole.key.length > LONGEST_KEY) throw malformed(`a storage has the key ${quote(whole.key)}`);
  if (window === null) return whole;
  const [, first, length] = itemsOf(window, 'a view of a storage');
  const part = { start: countOf(first, 'an offset'), count: countOf(length, 'a size') };
  return new StorageId(whole.key, whole.dtype, whole.count, part);
}

function dtypeOf(value: unknown): DType {
  const { name, dtype } = instanceOf(Global, value, 'a dtype');
  if (!dtype) throw malformed(`${name} is used as a dtype`);
  return dtype;
}

function rebuildTensor(
  [id, offset, shape, strides]: readonly unknown[],
  budget: Budget,
  flags: unknown = null,
  dtype?: DType,
): TorchTensor {
  const storage = instanceOf(StorageId, id, "a tensor's storage");
  const view = {
    dtype: dtype ?? storage.dtype,
    shape: countsOf(shape, "a tensor's size", budget),
    strides: countsOf(strides, "a tensor's stride", budget),
    offset: countOf(offset, "a tensor's offset"),
  };
  return new TorchTensor(storage, view, flags === null ? undefined : signsOf(flags, budget));
}

function signsOf(flags: unknown, budget: Budget): Signs {
  const items = itemsOf(flags, "a tensor's flags", 'dict');
  budget.spend(items.length);
  const isSet = (flag: string) => items.some((key, at) => key === flag && items[at + 1] === true);
  return { conj: isSet('conj'), neg: isSet('neg') };
}

function firstTensor([data]: readonly unknown[]): TorchTensor {
  return instanceOf(TorchTensor, data, "a parameter's data");
}

/** A tensor that had attributes of its own, which are dropped. */
function rebuildWithAttributes([rebuild, , args]: readonly unknown[], budget: Budget): unknown {
  const callee = instanceOf(Global, rebuild, 'a function');
  if (!callee.name.startsWith(REBUILD)) throw malformed(`${callee.name} makes no tensor`);
  return callee.invoke(args, budget);
}

/** Empty, from a dict, or from pairs as in Python 2. */
function dictOf([from]: readonly unknown[], budget: Budget): Collection {
  if (from === undefined) return new Collection('dict');
  if (from instanceof Collection && from.kind === 'dict') return budget.copy('dict', from.items);
  const items = itemsOf(from, "a dict's source").flatMap((pair) => {
    const parts = itemsOf(pair, "a dict's item");
    if (parts.length !== 2) throw malformed("a dict's item is not a pair");
    return parts;
  });
  return budget.copy('dict', items);
}

/** A path is pickled as its parts. An absolute one starts afresh, and may end in the separator. */
function pathWith({ sep, isAbsolute }: PlatformPath): Callable {
  return (args, budget) => {
    const all = args.map((part) => textOf(part, 'a part of a path'));
    for (const { length } of all) budget.spend(1 + length);
    const parts = all.slice(Math.max(0, all.findLastIndex(isAbsolute)));
    const root = parts[0]?.endsWith(sep) ? parts.shift() : '';
    return root + parts.join(sep) || '.';
  };
}

function setOf([from]: readonly unknown[], budget: Budget): Collection {
  return budget.copy('set', from === undefined ? [] : itemsOf(from, "a set's source"));
}

/** Protocol 2 has no bytes, and writes them as Latin-1 text to be encoded. */
function bytesOf([from = '', encoding = 'latin1']: readonly unknown[], budget: Budget): Uint8Array {
  if (from instanceof Uint8Array) return from;
  if (encoding !== 'latin1' && encoding !== 'latin-1') throw malformed('bytes are not Latin-1');
  return Buffer.from(budget.bytes(textOf(from, 'the text of bytes')), 'latin1');
}
