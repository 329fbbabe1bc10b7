// Note [Late failures]
// WebGPU accepts every call, and says later whether it worked. So all work runs inside error scopes,
// whose verdicts are taken in call order. Work that failed, or that read a spoiled buffer, spoils
// the buffers that it wrote, and a spoiled buffer refuses every further use. Bytes reach the host
// only after the verdicts on all earlier work. Only the loss of the device harms other buffers.
import type { Access, BackendError, ErrorCode } from '@tensorferry/core';
import { backendError } from './errors.js';

type Verdict = BackendError | undefined;

interface Use {
  readonly buffer: GPUBuffer;
  readonly access: Access;
}

/** Lack of memory comes first: it makes the rest of the work invalid too. */
const SCOPES: readonly { filter: GPUErrorFilter; code: ErrorCode; cure: string }[] = [
  { filter: 'out-of-memory', code: 'OUT_OF_MEMORY', cure: 'dispose this tensor and others' },
  { filter: 'internal', code: 'DEVICE_FAULT', cure: 'dispose this tensor' },
  { filter: 'validation', code: 'DEVICE_FAULT', cure: 'dispose this tensor' },
];

/** Follows the outcome of all work on one device. */
export class Monitor {
  readonly device: GPUDevice;
  readonly #spoiled = new WeakMap<GPUBuffer, BackendError>();
  /** Outermost first. */
  readonly #uses: Use[] = [];
  #verdicts: Promise<void> = Promise.resolve();
  /** The latest failure of work that nobody has been told of. */
  #unreported: Verdict;
  #loss: Verdict;

  constructor(device: GPUDevice) {
    this.device = device;
    device.lost.then(({ message }) => {
      this.#loss = backendError('DEVICE_FAULT', `the GPUDevice is gone: ${message}`, {
        fatal: true,
      });
    });
  }

  /** A buffer that is spoiled later if there was no room for it. */
  createBuffer(size: number, usage: number): GPUBuffer {
    this.check();
    this.#pushScopes();
    let buffer: GPUBuffer | undefined;
    try {
      buffer = this.device.createBuffer({ size, usage });
      return buffer;
    } finally {
      this.#inOrder(this.#popScopes(), (failure) => {
        if (buffer && failure) this.#spoiled.set(buffer, failure);
      });
    }
  }

  /** Runs `work`, which queues commands. Uses nest, for work on several buffers. */
  use<T>(buffer: GPUBuffer, access: Access, work: () => T): T {
    this.check(buffer);
    this.#uses.push({ buffer, access });
    // The errors of a user's work that writes no tensor are left to the user's own handlers.
    if (access === 'write') this.#pushScopes();
    try {
      return work();
    } finally {
      this.#judge(access === 'write' ? this.#popScopes() : undefined, [...this.#uses]);
      this.#uses.pop();
    }
  }

  transfer(dst: GPUBuffer, src: GPUBuffer, work: () => void): void {
    this.use(src, 'read', () => this.use(dst, 'write', work));
  }

  isSpoiled(buffer: GPUBuffer): boolean {
    return this.#spoiled.has(buffer);
  }

  /** Throws what is known to be wrong with the device or the buffer. */
  check(buffer?: GPUBuffer): void {
    this.#report(this.#loss ?? (buffer && this.#spoiled.get(buffer)));
  }

  /** `check`, once the verdicts on the work so far are in. */
  async verify(buffer: GPUBuffer): Promise<void> {
    await this.#verdicts;
    this.check(buffer);
  }

  /** Waits for the work so far, and reports a failure that no other call has. */
  async whenIdle(): Promise<void> {
    // Noted before anyone can clear it, so that each of several waiters hears of it.
    const noted = this.#verdicts.then(() => this.#unreported);
    const [failure] = await Promise.all([noted, this.device.queue.onSubmittedWorkDone()]);
    this.#report(this.#loss ?? failure);
  }

  #report(failure: Verdict): void {
    if (!failure) return;
    if (failure === this.#unreported) this.#unreported = undefined;
    throw failure;
  }

  #judge(verdict: Promise<Verdict> | undefined, uses: readonly Use[]): void {
    const written = uses.filter(({ access }) => access === 'write');
    if (written.length === 0) return;
    this.#inOrder(verdict, (own) => {
      const failure = uses.map(({ buffer }) => this.#spoiled.get(buffer)).find(Boolean) ?? own;
      if (!failure) return;
      this.#unreported = failure;
      for (const { buffer } of written) this.#spoiled.set(buffer, failure);
    });
  }

  #inOrder(verdict: Promise<Verdict> | undefined, take: (verdict: Verdict) => void): void {
    this.#verdicts = Promise.all([verdict, this.#verdicts]).then(([own]) => take(own));
  }

  #pushScopes(): void {
    for (const { filter } of SCOPES.toReversed()) this.device.pushErrorScope(filter);
  }

  /** Never rejects. A scope that cannot be popped leaves the work in doubt, which is a failure. */
  async #popScopes(): Promise<Verdict> {
    const verdicts = SCOPES.map(async ({ filter, code, cure }) => {
      const cause = await this.device.popErrorScope().catch((error: Error) => error);
      if (!cause) return undefined;
      const message = `WebGPU reported an error (${filter}): ${cause.message.trim()}`;
      return backendError(code, message, { cause, cure });
    });
    return (await Promise.all(verdicts)).find(Boolean);
  }
}
