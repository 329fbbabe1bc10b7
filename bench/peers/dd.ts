/** What the disk can do: several `dd` at once with direct I/O, each on its own part of the file. */
import { execFileSync, spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { Unsupported } from '../protocol.js';
import type { Library } from '../serve.js';

const STREAMS = 8;
const BLOCK_BYTES = 4 * 2 ** 20;

export async function openDd(): Promise<Library> {
  const [version] = execFileSync('dd', ['--version'], { encoding: 'utf8' }).split('\n');
  return {
    greeting: { about: [version], device: 'cpu' },
    prepare({ operation, input, output }) {
      if (spawnSync('dd', [`if=${input}`, 'iflag=direct', 'count=0']).status !== 0) {
        throw new Unsupported('this file system has no direct I/O');
      }
      const blocks = Math.ceil(statSync(input).size / BLOCK_BYTES / STREAMS);
      const starts = Array.from({ length: STREAMS }, (_, at) => at * blocks).join('\n');
      const common = [`if=${input}`, `bs=${BLOCK_BYTES}`, `count=${blocks}`, 'skip={}'];
      const own =
        operation.kind === 'save'
          ? [`of=${output}`, 'seek={}', 'oflag=direct', 'conv=notrunc,fsync']
          : ['of=/dev/null', 'iflag=direct'];
      const args = ['-P', String(STREAMS), '-I{}', 'dd', 'status=none', ...common, ...own];
      return { call: () => execFileSync('xargs', args, { input: starts }) };
    },
  };
}
