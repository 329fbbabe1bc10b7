// What native/addon.cc exports. Everything on the hot path is a number.

/** Addresses of native objects, which belong to the process and are never destroyed. */
export type DriverHandle = number;
export type CompilerHandle = number;
export type CodeGeneratorHandle = number;
export type ContextHandle = number;
export type ModuleHandle = number;

/** Small integers that mean something only in the session that made them. */
export type StreamId = number;
export type EventId = number;
export type KernelId = number;

export type KeeperFields = [take: number, release: number, argument: number];

type Texts = Readonly<Record<string, string>>;

/** Calls that can take milliseconds or more, and so may also run on another thread. */
export interface SlowCalls {
  openDriver(path: string, symbols: Texts): DriverHandle;
  guardExit(driver: DriverHandle): void;
  start(driver: DriverHandle): void;
  /** Replica 0 is the primary context. Each other one is a separate context on the same GPU. */
  openContext(driver: DriverHandle, ordinal: number, replica: number): ContextHandle;
  loadModule(context: ContextHandle, image: Uint8Array): ModuleHandle;
  preloadKernels(context: ContextHandle, module: ModuleHandle): void;
  synchronizeContext(context: ContextHandle): void;
  allocate(context: ContextHandle, nbytes: number): number;
  pin(context: ContextHandle, address: number, nbytes: number, flags: number): void;
  openCompiler(path: string, symbols: Texts): CompilerHandle;
  compile(
    compiler: CompilerHandle,
    name: string,
    source: string,
    headers: Texts,
    options: readonly string[],
    expressions: readonly string[],
  ): [image: Uint8Array, ...symbols: Uint8Array[]];
  openCodeGenerator(path: string, symbols: Texts): CodeGeneratorHandle;
}

export interface BlockingCalls extends SlowCalls {
  compilerVersion(compiler: CompilerHandle): [major?: number, minor?: number];
  targets(generator: CodeGeneratorHandle): string[];
  driverVersion(driver: DriverHandle): number;
  explain(driver: DriverHandle, status: number): [name?: string, meaning?: string];
  deviceCount(driver: DriverHandle): number;
  deviceName(driver: DriverHandle, ordinal: number): string;
  totalMemory(driver: DriverHandle, ordinal: number): number;
  attribute(driver: DriverHandle, ordinal: number, attribute: number): number;
  properties(driver: DriverHandle, ordinal: number, nbytes: number): Buffer;
  canAccessPeer(driver: DriverHandle, ordinal: number, peer: number): boolean;
  memoryInfo(context: ContextHandle): [free: number, total: number];
  enablePeerAccess(context: ContextHandle, peer: ContextHandle): void;
  free(address: number): void;
  unpin(address: number): void;
  write(dst: number, src: number, nbytes: number, stream: StreamId): void;
  read(dst: number, src: number, nbytes: number, stream: StreamId): void;
  copy(dst: number, src: number, nbytes: number, stream: StreamId): void;
  copyPeer(dst: number, owner: ContextHandle, src: number, nbytes: number, stream: StreamId): void;
  findKernel(context: ContextHandle, module: ModuleHandle, name: string): KernelId;
  kernelAttribute(context: ContextHandle, kernel: KernelId, attribute: number): number;
  setKernelAttribute(
    context: ContextHandle,
    kernel: KernelId,
    attribute: number,
    value: number,
  ): void;
  launch(kernel: KernelId, stream: StreamId, blocks: number, threads: number): void;
  launchGrid(kernel: KernelId, stream: StreamId): void;
  createStream(context: ContextHandle, flags: number): StreamId;
  synchronizeStream(stream: StreamId): void;
  wait(stream: StreamId, event: EventId): void;
  createEvent(context: ContextHandle, flags: number): EventId;
  destroyEvent(event: EventId): void;
  record(event: EventId, stream: StreamId): void;
  query(event: EventId): boolean;
  synchronizeEvent(event: EventId): void;
  elapsed(earlier: EventId, later: EventId): number;
  /** Returns the driver's own handle for the context that was current. */
  enterContext(context: ContextHandle): number;
  restoreContext(driver: DriverHandle, previous: number): void;
  streamHandle(stream: StreamId): number;
  holdBack(context: ContextHandle, streamHandle: number, event: EventId): void;
  keep(address: number): KeeperFields;
  keepPinned(address: number): KeeperFields;
  exportMemory(context: ContextHandle, address: number): Uint8Array;
  openMemory(
    context: ContextHandle,
    handle: Uint8Array,
    flags: number,
  ): [address: number, nbytes: number, ...KeeperFields];
  /** For good: promises that are still pending never settle. */
  stopThreads(): void;
}

export interface BackgroundCalls extends SlowCalls {
  whenDone(event: EventId): void;
}

/** A driver call that did not succeed. `context` is 0 if it needed none. */
export interface DriverFailure {
  readonly call: string;
  readonly status: number;
  readonly context: ContextHandle;
}

/** Makes the error to throw. Failures that are not the driver's come as text. */
export type Explain = (failure: DriverFailure | string) => Error;

export interface Addon {
  createSession(
    parameters: ArrayBuffer,
    explain: Explain,
    settle: (ticket: number, error: Error | undefined, result: unknown) => void,
  ): {
    now: BlockingCalls;
    later: Record<keyof BackgroundCalls, (ticket: number, ...args: unknown[]) => void>;
  };
}
