import { run } from '@tensorferry/cli';

/** Runs the command in this process. */
export async function tensorferry(...args: string[]) {
  const printed = { out: '', err: '' };
  const code = await run(args, {
    out: (text) => (printed.out += text),
    err: (text) => (printed.err += text),
  });
  return { code, ...printed };
}
