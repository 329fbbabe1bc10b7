import { describeRoute, type RouteDescription } from '../copy/describe-route.js';
import { endIn, mayOverlap, planCopy } from '../copy/region.js';
import { SLOT_BYTES } from '../copy/ring.js';
import { chooseRoute } from '../copy/route.js';
import { blockingCall } from '../order/call.js';
import { checkTensor, type Tensor } from './tensor.js';

export interface CopyRoute extends RouteDescription {
  /** The two may share bytes, so the source is first copied aside on its own device. */
  readonly overlaps: boolean;
}

/** How `dst.copyFrom(src)` would travel. It moves nothing, and throws where the copy would be refused. */
export function routeOf(dst: Tensor, src: Tensor): CopyRoute {
  const call = blockingCall('routeOf');
  const [to, from] = [dst, src].map((each) => checkTensor('routeOf', each).region('routeOf'));
  const plan = planCopy('routeOf', to, from);
  if (!plan) return { kind: 'none', overlaps: false };
  // Not `legOf`, which would refuse bytes that a queued resize has yet to add.
  const leg = {
    dst: endIn(call, to, plan.dstWidth, plan.dstShift),
    src: endIn(call, from, plan.srcWidth, plan.srcShift),
    plan,
  };
  const route = describeRoute(leg, chooseRoute(leg, SLOT_BYTES));
  return { ...route, overlaps: mayOverlap(to, from, plan) };
}
