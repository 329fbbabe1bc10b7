export * from '@tensorferry/backend-sim';
