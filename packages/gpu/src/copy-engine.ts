import type { CopyEngine } from '@tensorferry/core';
import type { StreamId } from './addon.js';
import type { Driver } from './driver.js';
import { copyMany, copyOne, fill, planScaled, planStrided } from './kernels/index.js';

/** Up to here, the time to queue a copy matters most, and a kernel is queued faster. */
const SMALL_COPY_BYTES = 2 ** 20;

const hasRows = ({ rows }: { rows: number }) => rows > 1;

export function createCopyEngine(driver: () => Driver): CopyEngine<number, StreamId> {
  return {
    write(dst, src, stream) {
      driver().session.now.write(dst.segment + dst.offset, src.address, src.nbytes, stream);
    },
    read(dst, src, stream) {
      driver().session.now.read(dst.address, src.segment + src.offset, dst.nbytes, stream);
    },
    copy(dst, src, nbytes, stream) {
      const launcher = nbytes <= SMALL_COPY_BYTES && driver().device(dst.device).quickLauncher;
      if (launcher) {
        copyOne(
          launcher,
          { dst, src, rows: 1, rowBytes: nbytes, dstPitch: 0, srcPitch: 0 },
          stream,
        );
      } else {
        const [to, from] = [dst.segment + dst.offset, src.segment + src.offset];
        driver().session.now.copy(to, from, nbytes, stream);
      }
    },
    copyPeer(dst, src, nbytes, stream) {
      const { context } = driver().device(dst.device);
      const [to, from] = [dst.segment + dst.offset, src.segment + src.offset];
      driver().session.now.copyPeer(to, context, from, nbytes, stream);
    },
    planStrided(device, plan) {
      const { launcher } = driver().device(device);
      const launch = launcher && planStrided(launcher, plan);
      if (!launch) return undefined;
      return (dst, src, stream) =>
        launch(dst.segment + dst.offset, src.segment + src.offset, stream);
    },
    planScaled(device, plan) {
      const { launcher } = driver().device(device);
      const launch = launcher && planScaled(launcher, plan);
      if (!launch) return undefined;
      return (dst, src, factors, stream) => {
        const pairs = 'segment' in factors ? factors.segment + factors.offset : factors;
        launch(dst.segment + dst.offset, src.segment + src.offset, stream, pairs);
      };
    },
    copyMany(device, copies, stream) {
      const gpu = driver().device(device);
      const launcher = gpu.quickLauncher ?? (copies.some(hasRows) ? gpu.launcher : undefined);
      if (launcher) copyMany(launcher, copies, stream);
      return launcher !== undefined;
    },
    fill(dst, pattern, nbytes, stream) {
      const { launcher } = driver().device(dst.device);
      if (launcher) fill(launcher, dst.segment + dst.offset, pattern, nbytes, stream);
      return launcher !== undefined;
    },
    enablePeerAccess: (device, peer) =>
      driver().device(device).enablePeerAccess(driver().device(peer)),
  };
}
