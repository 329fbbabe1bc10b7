export type * from '@tensorferry/core';
