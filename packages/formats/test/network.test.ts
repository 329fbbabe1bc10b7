// Saves to a folder that behaves as an SMB share does: nothing can be renamed over an open file.
import * as fs from 'node:fs';
import { load, save } from 'tensorferry';
import { expect, onTestFinished, test, vi } from 'vitest';

/** Like a share, it has no device of its own. */
const MOUNT = '/dev/shm';

vi.mock('node:fs/promises', async (importOriginal) => {
  const real = await importOriginal();
  const pathOf = (fd) => real.readlink(`/proc/self/fd/${fd}`).catch(() => undefined);
  async function rename(from, to) {
    const opened = await Promise.all((await real.readdir('/proc/self/fd')).map(pathOf));
    if (opened.includes(to)) throw Object.assign(new Error('it is open'), { code: 'EACCES' });
    await real.rename(from, to);
  }
  return { ...real, rename };
});

test('a save replaces a file on a share', async ({ skip }) => {
  skip(!fs.existsSync(MOUNT), `there is no ${MOUNT}`);
  const folder = fs.realpathSync(fs.mkdtempSync(`${MOUNT}/tensorferry-`));
  onTestFinished(() => fs.rmSync(folder, { recursive: true }));
  const path = `${folder}/a.safetensors`;
  for (const step of ['old', 'new']) await save(path, {}, { metadata: { step } });
  using model = await load(path);
  expect(model.metadata.step).toBe('new');
});
