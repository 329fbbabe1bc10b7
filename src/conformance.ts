export * from '@tensorferry/conformance';
