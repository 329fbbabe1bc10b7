// Routes as users see them, from `routeOf` and in a trace.
import type { DType } from '../dtype.js';
import type { Details } from '../trace/tracer.js';
import { DeviceEnd, type End, HostEnd } from './ends.js';
import type { Passage } from './passage.js';
import type { Leg, Route } from './route.js';

export interface RouteDescription {
  /**
   * - `none`: there is nothing to move.
   * - `host`: one loop on the host's threads.
   * - `flat`: one copy of bytes, within a device or between two.
   * - `kernel`: one kernel.
   * - `peer`: sent flat between two devices, which pack or unpack it.
   * - `unstaged`: straight to or from the tensor's host memory.
   * - `staged`: in chunks through host buffers.
   * - `fallback`: the device cannot rearrange or cast it, so the host does, a window at a time.
   */
  readonly kind: 'none' | 'host' | 'flat' | 'kernel' | 'peer' | 'unstaged' | 'staged' | 'fallback';
  /** For `peer`, `unstaged` and `staged`: what travels, and which ends rearrange or cast. */
  readonly wire?: { readonly dtype: DType; readonly packs: boolean; readonly unpacks: boolean };
}

/** @internal */
export function describeRoute({ dst, src, plan }: Leg, route: Route): RouteDescription {
  if (route.kind === 'windows') return { kind: 'fallback' };
  if (route.kind === 'direct') {
    if (!(dst instanceof DeviceEnd)) return { kind: 'host' };
    return { kind: dst.copiesBytes(src as DeviceEnd, plan) ? 'flat' : 'kernel' };
  }
  const { kind, cut, packs, unpacks } = route;
  return { kind, wire: { dtype: cut.boxes[0].pack.dstDType, packs, unpacks } };
}

/** @internal One line for each kind of passage, such as `cpu to gpu:0, staged`, with its totals. */
export function describePassages(passages: readonly Passage[]): Details {
  const totals: Record<string, { copies: number; nbytes: number }> = {};
  for (const { leg, route } of passages) {
    const kind = route.kind === 'bundled' ? route.kind : describeRoute(leg, route).kind;
    const line = `${nameOf(leg.src)} to ${nameOf(leg.dst)}, ${kind}`;
    totals[line] ??= { copies: 0, nbytes: 0 };
    for (const { leg: each } of route.kind === 'bundled' ? route.bundle.members : [{ leg }]) {
      totals[line].copies++;
      totals[line].nbytes += each.plan.count * each.plan.dstWidth;
    }
  }
  return totals;
}

const nameOf = (end: End): string =>
  end instanceof DeviceEnd ? end.driver.name : end instanceof HostEnd ? 'cpu' : 'file';
