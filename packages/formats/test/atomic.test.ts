import * as fs from 'node:fs';
import { join } from 'node:path';
import { load, save, tensor } from 'tensorferry';
import { describe, expect, test } from 'vitest';
import { DEVICES, expectRefusal, noise, scratch, sim } from './support.js';

const isRoot = process.getuid() === 0;
const modeOf = (path) => fs.statSync(path).mode & 0o777;
const step = (value) => ({ metadata: { step: value } });
const later = (read) => ({ a: { shape: [1], dtype: 'float32', read } });

async function stepIn(path) {
  using model = await load(path, { device: 'meta' });
  return model.metadata.step;
}

/** A folder with an old checkpoint, and a check that it is still the only thing there. */
async function occupied() {
  const place = scratch();
  await save(place.path, {}, step('old'));
  const expectUntouched = async () => {
    expect(await stepIn(place.path)).toBe('old');
    expect(place.list()).toEqual(['a.safetensors']);
  };
  return { ...place, expectUntouched };
}

test.each(DEVICES)('an abort midway from %s leaves the old file', async (device) => {
  const { path, expectUntouched } = await occupied();
  using a = noise([2 ** 22], 'int64', { device });
  const stop = new AbortController();
  const saving = save(path, { a }, { signal: stop.signal, onProgress: () => stop.abort('why') });
  await expect(saving).rejects.toBe('why');
  await expectUntouched();
});

test('so do a fault of the device and a failing read', async () => {
  const { path, expectUntouched } = await occupied();
  using a = noise([2 ** 22], 'int64', { device: 'sim:0' });
  sim.inject({ call: 'read', after: 1 });
  await expectRefusal(save(path, { a }), 'DEVICE_FAULT', /^save /);
  const failing = later(() => Promise.reject(new RangeError('mine')));
  await expect(save(path, failing)).rejects.toThrow(RangeError);
  await expectUntouched();
});

test('of two saves to one path, the later call wins even if it is ready first', async () => {
  const { path, list } = scratch();
  const slow = later(async () => {
    await new Promise((resolve) => setTimeout(resolve, 100));
    return tensor([1]);
  });
  await Promise.all([save(path, slow, step('first')), save(path, {}, step('second'))]);
  expect(await stepIn(path)).toBe('second');
  expect(list()).toEqual(['a.safetensors']);
});

describe('permissions', () => {
  test('a new file has those of any other', async () => {
    const { folder, path } = await occupied();
    fs.writeFileSync(join(folder, 'plain'), '');
    expect(modeOf(path)).toBe(modeOf(join(folder, 'plain')));
  });

  test.each([0o600, 0o664])('mode %d is kept, and the draft is never more open', async (mode) => {
    const { folder, path, list } = await occupied();
    fs.chmodSync(path, mode);
    let modes = [];
    const spy = later(() => {
      modes = list().map((name) => modeOf(join(folder, name)));
      return tensor([1]);
    });
    await save(path, spy);
    expect(modes).toEqual([0o600, mode]);
    expect(modeOf(path)).toBe(mode);
  });

  test('the owner is kept', async ({ skip }) => {
    skip(!isRoot, 'only root can give a file away');
    const { path } = await occupied();
    fs.chownSync(path, 1234, 5678);
    await save(path, {});
    expect(fs.statSync(path)).toMatchObject({ uid: 1234, gid: 5678 });
  });

  test('a read-only file is not replaced', async ({ skip }) => {
    skip(isRoot, 'no file is read-only to root');
    const { path, expectUntouched } = await occupied();
    fs.chmodSync(path, 0o444);
    await expect(save(path, {})).rejects.toMatchObject({ code: 'EACCES' });
    await expectUntouched();
  });
});

describe('links', () => {
  test.each(['exists', 'dangles'])(
    'a symlink that %s is replaced, and what it led to is untouched',
    async (how) => {
      const { path, list } = how === 'exists' ? await occupied() : scratch();
      const links = scratch();
      fs.symlinkSync(path, join(links.folder, 'hop'));
      fs.symlinkSync('hop', links.path);
      await save(links.path, {}, step('new'));
      expect([fs.lstatSync(links.path).isFile(), await stepIn(links.path)]).toEqual([true, 'new']);
      if (how === 'exists') expect(await stepIn(path)).toBe('old');
      else expect(list()).toEqual([]);
      expect(links.list()).toEqual(['a.safetensors', 'hop']);
    },
  );

  test('a loop of symlinks is an error', async () => {
    const { path } = scratch();
    fs.symlinkSync(path, path);
    await expect(save(path, {})).rejects.toMatchObject({ code: 'ELOOP' });
  });

  test('nothing but a regular file is replaced', async () => {
    const { folder, path, list } = scratch();
    fs.mkdirSync(join(folder, 'inner'));
    fs.symlinkSync('inner', path);
    await expectRefusal(save(path, {}), 'INVALID_ARGUMENT', /not a regular file/);
    expect(list()).toEqual(['a.safetensors', 'inner']);
  });
});
