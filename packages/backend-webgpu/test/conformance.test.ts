import { defineConformanceTests } from '@tensorferry/conformance';
import 'tensorferry';
import { test } from 'vitest';
import { OPTIONS } from '../../../test/devices/options.js';
import webgpu from '../src/index.js';

defineConformanceTests(test, webgpu, OPTIONS);
