/** Copies that nobody tuned for. A case depends only on the seed, its number and the sizes. */
import { type DType, dtypeWidth, empty } from 'tensorferry';
import { viewed } from '../ours/context.js';
import { Random } from '../random.js';
import {
  type Goal,
  type Group,
  numel,
  type Operand,
  type PeerName,
  type ViewStep,
  viewedShape,
  type Workload,
} from '../workload.js';
import { bytes, bytesMoved, copy, LEVEL, operand, type Sizing, WITHIN } from './rows.js';

/** Those that PyTorch can flip. */
const DTYPES: DType[] = [
  'uint8',
  'int8',
  'int16',
  'float16',
  'bfloat16',
  'int32',
  'float32',
  'int64',
  'float64',
];
/** A case uses whole cache lines if it needs this much of each line that it touches. */
const WHOLE = 0.9;

interface Settings {
  /** Bytes read plus written. The cases take these in turn. */
  sizes: number[];
  lineBytes: number;
  peers: PeerName[];
  /** For the cases that use whole cache lines. */
  wholeLineGoals: Goal[];
}

export function sweep({ scale, seed, cases }: Sizing, settings: Settings): Group {
  const { sizes, lineBytes, peers, wholeLineGoals } = settings;
  const flatCopy = (size: number) => ({
    ...copy(bytes(size / 2), WITHIN, scale, 'flat'),
    peers: [],
  });
  const rows = Array.from({ length: cases }, (_, index): Workload => {
    const size = sizes[index % sizes.length];
    const [from, to] = randomEnds(new Random(`${seed} ${index}`), size * scale);
    const whole = [from, to].every((end) => lineUse(end, lineBytes) >= WHOLE);
    return {
      name: `#${index} ${formatEnd(from)} to ${formatEnd(to, to.view.length > 0)}`,
      operation: { kind: 'copy', from, to, into: 'existing' },
      nbytes: bytesMoved(from, to),
      baseline: flatCopy(size).name,
      note: whole ? 'whole lines' : 'partial lines',
      goals: [LEVEL, ...(whole ? wholeLineGoals : [])],
    };
  });
  return {
    title: 'Sweep',
    rows: [...[...new Set(sizes)].map(flatCopy), ...rows],
    peers,
    baselines: 'flat',
    worst: 10,
    effort: 0.2,
    charted: true,
  };
}

function randomEnds(random: Random, nbytes: number): [Operand, Operand] {
  const dtype = random.pick(DTYPES);
  const target = random.chance(0.4) ? random.pick(DTYPES) : dtype;
  const shape = randomShape(random, nbytes / (dtypeWidth(dtype) + dtypeWidth(target)));
  const dims = [...shape.keys()];
  const from = randomOperand(random, shape, dtype, random.chance(0.4));
  const order = random.shuffled(dims);
  if (order.some((dim, at) => dim !== at)) from.view.push({ op: 'permute', dims: order });
  if (random.chance(0.25)) {
    from.view.push({ op: 'flip', dims: random.shuffled(dims).slice(0, random.between(1, 2)) });
  }
  return [from, randomOperand(random, viewedShape(from), target, random.chance(0.15))];
}

/** Some dimensions are short, some round and some ragged. The last one drawn takes up the rest. */
function randomShape(random: Random, elements: number): number[] {
  const rank = random.pick([1, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6]);
  const shape: number[] = [];
  for (let left = rank; left > 0; left--) {
    const rest = elements / numel(shape);
    const even = left > 1 ? rest ** ((0.6 + 0.8 * random.next()) / left) : rest;
    const size = left > 1 && random.chance(0.25) ? random.between(2, 8) : even;
    const multiple = random.pick([1, 1, 8, 64].filter((one) => one <= Math.max(1, size / 4)));
    shape.push(Math.max(2, multiple * Math.round(size / multiple)));
  }
  return random.shuffled(shape);
}

/** If `sliced`, it is cut out of a larger tensor along one or two dimensions. */
function randomOperand(random: Random, sizes: number[], dtype: DType, sliced: boolean): Operand {
  const shape = [...sizes];
  const dims = random.shuffled([...sizes.keys()]).slice(0, sliced ? random.between(1, 2) : 0);
  const view = dims.map((dim, at): ViewStep => {
    const step = at === 0 && random.chance(0.3) ? random.between(2, 3) : 1;
    const margin = () => random.between(0, Math.ceil(sizes[dim] / 4));
    const start = margin();
    const end = start + sizes[dim] * step;
    shape[dim] = end + margin();
    return { op: 'slice', dim, start, end, step };
  });
  return { ...operand(shape, dtype), view, offset: random.chance(0.3) ? random.between(1, 15) : 0 };
}

/** The share of the bytes in the lines that it touches that belong to it, for an average run. */
export function lineUse({ shape, dtype, offset, view }: Operand, lineBytes: number): number {
  using base = empty(shape, { dtype, device: 'meta' });
  // A flip touches the same bytes.
  const tensor = viewed(
    base,
    view.filter(({ op }) => op !== 'flip'),
  );
  const width = dtypeWidth(dtype);
  const dims = tensor.shape.map((size, dim) => ({ size, stride: tensor.strides[dim] * width }));
  dims.sort((a, b) => a.stride - b.stride);
  let run = width;
  while (dims[0]?.stride === run) run *= dims.splice(0, 1)[0].size;
  const starts = [(offset + tensor.offset) * width, ...dims.map(({ stride }) => stride)];
  const aligned = starts.every((start) => start % lineBytes === 0);
  return run / (aligned ? Math.ceil(run / lineBytes) * lineBytes : run + lineBytes - width);
}

/** Such as `uint8 8x9+3 slice(1,0,8,2) flip(0)`, where 3 is the offset. */
function formatEnd({ dtype, shape, offset, view }: Operand, withShape = true): string {
  const steps = view.map((step) => {
    const args = step.op === 'slice' ? [step.dim, step.start, step.end, step.step] : step.dims;
    return ` ${step.op}(${args})`;
  });
  const sizes = withShape ? ` ${shape.join('x')}` : '';
  return `${dtype}${sizes}${offset ? `+${offset}` : ''}${steps.join('')}`;
}
