import 'tensorferry';
import { defineConformanceTests } from 'tensorferry/conformance';
import { test } from 'vitest';
import ram from '../../examples/plugin/index.js';
import { OPTIONS } from './options.js';

defineConformanceTests(test, ram, OPTIONS);
