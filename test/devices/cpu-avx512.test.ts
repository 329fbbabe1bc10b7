import { testInstructionSet } from './cpu.js';

await testInstructionSet('avx512');
