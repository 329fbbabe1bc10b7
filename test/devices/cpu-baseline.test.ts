import { testInstructionSet } from './cpu.js';

testInstructionSet('baseline');
