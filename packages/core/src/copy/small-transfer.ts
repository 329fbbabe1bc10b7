// One run between the host and a device, through one slot, for a blocking call whose turn has
// come. It is the staged route with a single chunk, where the pipeline would cost more than the copy.
import type { Pending } from '../contract/host.js';
import { pinnedPool } from '../memory/pinned.js';
import { hostSpan } from '../memory/segments.js';
import { type Steps, settled, type Wait } from '../order/task.js';
import { tracer } from '../trace/tracer.js';
import { DeviceEnd, HostEnd } from './ends.js';
import { received, sent } from './passage.js';
import { Ring, type Tenant } from './ring.js';
import type { Leg } from './route.js';

class Lodger implements Tenant {
  inUse: Wait;

  vacate(): Steps {
    return settled(this.inUse);
  }
}

/** False, with nothing done, if the leg is of another kind or its ring is not open. */
export function transferSmall({ dst, src, plan }: Leg): boolean {
  const [host, device] = dst instanceof HostEnd ? [dst, src] : [src, dst];
  if (tracer || !(host instanceof HostEnd && device instanceof DeviceEnd)) return false;
  const [hostWidth, wireWidth] =
    host === src ? [plan.srcWidth, plan.dstWidth] : [plan.dstWidth, plan.srcWidth];
  const hostCasts = wireWidth < hostWidth && plan.dstIsRun && plan.srcStrides[0] === 1;
  if (!plan.flat && !hostCasts) return false;
  const pool = pinnedPool(device.driver);
  if (!pool || pool === host.memory.pool || device.alignment > 1 || !device.readsBlocking) {
    return false;
  }
  const nbytes = plan.count * wireWidth;
  const lodger = new Lodger();
  const slot = Ring.leaseSmall(pool, nbytes, lodger);
  if (slot === undefined) return false;
  const wire = hostSpan(slot, nbytes);
  if (host === src) {
    plan.onHost(slot, host.address)?.wait();
    lodger.inUse = received(device, () => device.receive(wire, 0));
  } else {
    (sent(device, wire, 0) as Pending | undefined)?.wait();
    plan.onHost(host.address, slot)?.wait();
  }
  return true;
}
