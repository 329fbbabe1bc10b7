// Every file format reaches a device through `emptyAll`, `readInto` and `writeFrom`, with all its
// tensors in one batch. These checks make the same calls.
import {
  DTYPES,
  type DType,
  dtypeWidth,
  emptyAll,
  type FileEntry,
  fromBuffer,
  readInto,
  writeFrom,
} from '@tensorferry/core';
import type { Check } from '../check.js';
import { ensureBytes } from '../elements.js';
import { withFile } from '../places.js';
import type { Rig } from '../rig.js';
import { countOf } from '../view.js';

const CONTRACT = 'Many writes and reads, queued at once, each reach their own tensor';
const SHAPES = [[], [0, 3], [7], [5, 3, 2], [129, 65]];

/** Tensors of every dtype and of awkward sizes, on all the devices, end to end in a file. */
function checkpoint(rig: Rig) {
  let nbytes = 0;
  const entries = DTYPES.flatMap((dtype) =>
    SHAPES.map((shape, index) => {
      const position = nbytes;
      nbytes += countOf(shape) * dtypeWidth(dtype);
      const device = rig.devices[index % rig.devices.length];
      return { dtype, shape, device, position, end: nbytes };
    }),
  );
  return { entries, file: rig.noise(nbytes) };
}

/** Loads the checkpoint from a file or from bytes, and compares each tensor with the CPU's. */
async function checkLoad(rig: Rig, fromFile: boolean, dtypeFor = (dtype: DType) => dtype) {
  const { entries, file } = checkpoint(rig);
  const tensors = await emptyAll(entries.map((each) => ({ ...each, dtype: dtypeFor(each.dtype) })));
  try {
    const batch = entries.map(({ position, dtype }, at) => ({
      tensor: tensors[at],
      position,
      dtype,
    }));
    if (fromFile) await withFile(file, (fd) => readInto(batch, fd));
    else await readInto(batch, file);
    for (const [index, { dtype, position, end }] of entries.entries()) {
      const expected = fromBuffer(file.slice(position, end), { dtype }).to(dtypeFor(dtype));
      ensureBytes(`${tensors[index]}`, await rig.mode.read(tensors[index]), expected.toBytes());
    }
  } finally {
    for (const tensor of tensors) tensor.dispose();
  }
}

export const CHECKPOINT_CHECKS: readonly Check[] = [
  { name: 'checkpoints: load from a file', contract: CONTRACT, run: (rig) => checkLoad(rig, true) },
  { name: 'checkpoints: load from bytes', contract: CONTRACT, run: (rig) => checkLoad(rig, false) },
  {
    name: 'checkpoints: load with casts',
    contract: CONTRACT,
    run: (rig) => checkLoad(rig, true, (dtype) => (dtype.includes('int') ? 'float32' : dtype)),
  },
  {
    name: 'checkpoints: save',
    contract: CONTRACT,
    async run(rig) {
      const { entries, file } = checkpoint(rig);
      const batch: FileEntry[] = [];
      for (const { dtype, shape, device, position, end } of entries) {
        const bytes = await rig.upload(file.subarray(position, end), device);
        batch.push({ tensor: bytes.bitcast(dtype).view(shape), position });
      }
      ensureBytes('the file', await withFile(new Uint8Array(), (fd) => writeFrom(batch, fd)), file);
    },
  },
];
