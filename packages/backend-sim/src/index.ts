export { type SimBackend, simBackend } from './backend.js';
export type { InjectedFault } from './faults.js';
export type { Hazard, HazardKind } from './hazards.js';
export {
  type FaultOptions,
  SIM_CAPABILITIES,
  type SimCall,
  type SimCapability,
  type SimOptions,
} from './options.js';
export { type ReferencePlan, referenceCopy } from './reference-copy.js';
export type { SimStats, SimUsage } from './stats.js';
