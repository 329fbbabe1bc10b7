// Needs a real NVIDIA GPU, and no compiler.
import { beforeEach, describe } from 'vitest';
import { cardAbsence, openCard, REAL } from './card.js';
import { contractSuite } from './contract-suite.js';
import { lifecycleSuite } from './lifecycle-suite.js';

beforeEach(({ skip }) => skip(cardAbsence !== '', cardAbsence));

describe('the contract', () => contractSuite(openCard));
describe('endings', () => lifecycleSuite(REAL));
