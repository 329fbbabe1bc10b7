import type { HostSharing } from '@tensorferry/core';
import type { Native } from './native.js';

export const createSharing = (_native: Native): HostSharing => ({});
