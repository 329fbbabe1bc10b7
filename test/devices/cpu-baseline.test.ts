import { testInstructionSet } from './cpu.js';

await testInstructionSet('baseline');
