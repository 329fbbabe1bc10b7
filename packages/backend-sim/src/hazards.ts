export type HazardKind =
  | 'read-after-write'
  | 'write-after-read'
  | 'write-after-write'
  | 'host-source-changed'
  | 'free-while-pending'
  | 'unpin-while-pending'
  | 'use-after-free'
  | 'double-free'
  | 'out-of-bounds'
  | 'misaligned'
  | 'wrong-device'
  | 'event-wrong-device'
  | 'event-pending'
  | 'no-peer-access'
  | 'invalid-call';

export interface Hazard {
  readonly kind: HazardKind;
  readonly description: string;
}

/** A race in a long loop must not exhaust memory, and the first reports are the telling ones. */
const MAX_KEPT = 1000;

export class HazardList {
  readonly kept: Hazard[] = [];
  count = 0;

  report(kind: HazardKind, description: string): void {
    if (++this.count <= MAX_KEPT) this.kept.push({ kind, description });
  }
}
