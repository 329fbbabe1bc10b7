import { testInstructionSet } from './cpu.js';

testInstructionSet('avx512');
