import type { Hold, HostSharing } from '@tensorferry/core';
import type { Native } from './native.js';

type AsInContract = Omit<HostSharing, 'holdSegment' | 'holdBuffer' | 'adopt' | 'letGo' | KeyCall>;
type KeyCall = 'readKey' | 'redeemKey';

/** What native/sharing.cc adds to a host. It knows a key by the address of its bytes. */
interface NativeSharing extends AsInContract {
  holdSegment(address: number): Hold;
  adopt(take: number, release: number, argument: number): Hold;
  readKey(address: number): string | undefined;
  redeemKey(address: number): Hold | undefined;
}

export function createSharing(native: Native): HostSharing {
  const { sharing } = native as Native & { sharing: NativeSharing };
  const addressOf = (key: SharedArrayBuffer) => native.addressOf(new Uint8Array(key));
  return {
    ...sharing,
    holdSegment: ({ address }) => sharing.holdSegment(address),
    holdBuffer: native.hold,
    adopt: ({ take, release, argument }) => sharing.adopt(take, release, argument),
    letGo: native.letGo,
    readKey: (key) => sharing.readKey(addressOf(key)),
    redeemKey: (key) => sharing.redeemKey(addressOf(key)),
  };
}
