import './index.js';

export * from '@tensorferry/conformance';
