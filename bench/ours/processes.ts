/** Our tasks that are whole processes, started as a user would. */
import { execFileSync } from 'node:child_process';
import { Unsupported } from '../protocol.js';
import type { Shell, Start } from '../workload.js';
import type { Context, OurTask } from './context.js';

const node = (args: string[]) =>
  execFileSync(process.execPath, args, { stdio: 'pipe', encoding: 'utf8' });

export function commandTask({ args }: Shell, { assignment }: Context): OurTask {
  const paths: Record<string, string> = { INPUT: assignment.input, OUTPUT: assignment.output };
  return { call: () => node(['dist/bin.js', ...args.map((arg) => paths[arg] ?? arg)]) };
}

/** The child times itself, which leaves out Node's own start. */
export function importTask({ firstTensor }: Start, { device }: Context): OurTask {
  if (firstTensor && device.type === 'sim') throw new Unsupported('a program must register it');
  const script = `
    const start = performance.now();
    const { tensor, deviceAsync } = await import('tensorferry');
    const [name] = process.argv.slice(1);
    if (name) await tensor([1], { device: await deviceAsync(name) }).toArrayAsync();
    console.log(JSON.stringify(performance.now() - start));`;
  const args = ['--input-type=module', '--eval', script, ...(firstTensor ? [String(device)] : [])];
  let spent = 0;
  return {
    call() {
      spent += Number(node(args));
    },
    clock: () => spent,
  };
}
