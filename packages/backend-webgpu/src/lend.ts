import type { Access, Loan, Tensor } from '@tensorferry/core';
import { backendError } from './errors.js';
import { monitorOf } from './session.js';

/** Where index 0 of a tensor lies. It is valid only for work submitted during the loan. */
export interface BufferLoan {
  readonly device: GPUDevice;
  /** Holds this tensor's storage and no other. Its usage is `STORAGE | COPY_SRC | COPY_DST`. */
  readonly buffer: GPUBuffer;
  /** In bytes. Only a view has one that is not 0. */
  readonly offset: number;
}

/** What is needed of a tensor, so that one from any copy of core will do. */
type Lender = Pick<Tensor, 'withSegment' | 'withSegmentAsync'> & { readonly device: object };

/**
 * Lends a tensor's buffer to `fn`, which submits its work before it returns. If WebGPU rejects work
 * submitted during a `'write'` loan, the tensor throws that error from then on.
 */
export function withBuffer<T>(tensor: Lender, access: Access, fn: (loan: BufferLoan) => T): T {
  const borrow = borrower('withBuffer', tensor, access, fn);
  return tensor.withSegment(access, borrow);
}

/** `withBuffer`, once the tensor's earlier async calls have had their turn. */
export async function withBufferAsync<T>(
  tensor: Lender,
  access: Access,
  fn: (loan: BufferLoan) => T,
): Promise<T> {
  const borrow = borrower('withBufferAsync', tensor, access, fn);
  return tensor.withSegmentAsync(access, borrow);
}

function borrower<T>(
  operation: string,
  tensor: Lender,
  access: Access,
  fn: (loan: BufferLoan) => T,
): (loan: Loan) => T {
  const refuse = (problem: string) => backendError('INVALID_ARGUMENT', `${operation}: ${problem}`);
  if (typeof tensor?.withSegment !== 'function' || typeof fn !== 'function') {
    throw refuse("pass a tensor, 'read' or 'write', and a function");
  }
  return ({ segment, offset }) => {
    const monitor = monitorOf(segment);
    if (!monitor) {
      throw refuse(
        `this tensor on ${tensor.device} has no GPUBuffer; pass one on a WebGPU device that is not empty`,
      );
    }
    const buffer = segment as GPUBuffer;
    return monitor.use(buffer, access, () => fn({ device: monitor.device, buffer, offset }));
  };
}
