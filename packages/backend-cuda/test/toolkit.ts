// The CUDA toolkit on this machine, if there is one.
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';

const nvcc = process.env.NVCC || 'nvcc';

/** nvcc may be a wrapper script, so it is asked where it lives. */
function besideNvcc() {
  const args = ['--dryrun', '-E', '-x', 'cu', '/dev/null'];
  const here = spawnSync(nvcc, args, { encoding: 'utf8' }).stderr?.match(/_HERE_=(.*)/)?.[1];
  return here && join(here, '..');
}

const roots = [process.env.CUDA_HOME, besideNvcc()].filter(Boolean).flatMap((root) => {
  const targets = join(root, 'targets');
  const names = existsSync(targets) ? readdirSync(targets) : [];
  return [root, ...names.map((name) => join(targets, name))];
});

export const findInToolkit = (...paths) =>
  roots.flatMap((root) => paths.map((path) => join(root, path))).find(existsSync);

const nvrtcIn = (...folders) =>
  folders.flatMap((folder) => [13, 12].map((major) => join(folder, `libnvrtc.so.${major}`)));

export const nvrtcInToolkit = () => findInToolkit(...nvrtcIn('lib64', 'lib'));

/** Python's nvidia wheels, as PyTorch installs them. */
export function nvrtcInWheels() {
  const script = 'import nvidia; print(*nvidia.__path__, sep="\\n")';
  const { stdout } = spawnSync('python3', ['-c', script], { encoding: 'utf8' });
  const wheels = stdout?.split('\n').filter(Boolean) ?? [];
  const folders = wheels.flatMap((root) => [join(root, 'cu13/lib'), join(root, 'cuda_nvrtc/lib')]);
  return nvrtcIn(...folders).find(existsSync);
}
