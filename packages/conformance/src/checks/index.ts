import type { Check } from '../check.js';
import { BASIC_CHECKS } from './basics.js';
import { BATCH_CHECKS } from './batches.js';
import { CAST_CHECKS } from './casts.js';
import { CHECKPOINT_CHECKS } from './checkpoints.js';
import { FILL_CHECKS } from './fill.js';
import { GUARD_CHECKS } from './guards.js';
import { LAYOUT_CHECKS } from './layouts.js';
import { MEMORY_CHECKS } from './memory.js';
import { RESIZE_CHECKS } from './resize.js';
import { ROUTE_CHECKS } from './routes.js';
import { SCALING_CHECKS } from './scaling.js';
import { STREAM_CHECKS } from './streams.js';

/** From simple to compound, so that the first failure is the nearest to the fault. */
export const CHECKS: readonly Check[] = [
  ...BASIC_CHECKS,
  ...STREAM_CHECKS,
  ...ROUTE_CHECKS,
  ...FILL_CHECKS,
  ...CAST_CHECKS,
  ...LAYOUT_CHECKS,
  ...SCALING_CHECKS,
  ...BATCH_CHECKS,
  ...GUARD_CHECKS,
  ...RESIZE_CHECKS,
  ...CHECKPOINT_CHECKS,
  ...MEMORY_CHECKS,
];
