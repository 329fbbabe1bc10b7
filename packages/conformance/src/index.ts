export type { ConformanceOptions, Effort } from './options.js';
export type { CheckResult, ConformanceReport } from './report.js';
export { runConformance } from './report.js';
export type { ConformanceTarget } from './subject.js';
export { defineConformanceTests, type TestRunner } from './test-runner.js';
