// One device. Nothing here touches its GPU until a call needs the context.
import type { ContextHandle, ModuleHandle } from './addon.js';
import type { Driver } from './driver.js';
import { GpuError } from './errors.js';
import { isPrebuilt } from './images.js';
import type { Kernel, Launcher } from './kernels/index.js';
import { type KernelStatus, type LoadedKernels, loadKernels, predictKernels } from './modules.js';
import { type Steps, slow } from './session.js';
import type { Target } from './vendor.js';

interface Position {
  readonly index: number;
  /** The driver's number for the GPU. */
  readonly ordinal: number;
  /** How many earlier devices share that GPU. */
  readonly replica: number;
}

export class Device {
  readonly name: string;
  readonly #driver: Driver;
  readonly #position: Position;
  #context: ContextHandle | undefined;
  #kernels: LoadedKernels | undefined;
  #launcher: Launcher | undefined;
  #isPrebuilt: boolean | undefined;
  #prepared: Promise<void> | undefined;

  constructor(driver: Driver, position: Position) {
    this.name = `${driver.vendor.type}:${position.index}`;
    this.#driver = driver;
    this.#position = position;
  }

  get ordinal(): number {
    return this.#position.ordinal;
  }

  get context(): ContextHandle {
    return this.#context ?? this.#driver.session.runNow(this.open());
  }

  /** Undefined if no kernels can be had. */
  get launcher(): Launcher | undefined {
    const { modules } = this.#kernels ?? this.#driver.session.runNow(this.#loadKernels());
    if (modules) this.#launcher ??= this.#createLauncher(modules);
    return this.#launcher;
  }

  /** For what the driver can do as well, which is not worth a compile. */
  get quickLauncher(): Launcher | undefined {
    return this.#kernels || this.#hasImages ? this.launcher : undefined;
  }

  owns(context: ContextHandle): boolean {
    return context === this.#context;
  }

  *open(): Steps<ContextHandle> {
    const { ordinal, replica } = this.#position;
    this.#context ??= yield* slow('openContext', this.#driver.handle, ordinal, replica);
    return this.#context;
  }

  prepare(): Promise<void> {
    this.#prepared ??= this.#warmUp().catch((error) => {
      // A lack of memory passes, so the next call tries again.
      this.#prepared = undefined;
      throw error;
    });
    return this.#prepared;
  }

  async prepareFlat(): Promise<void> {
    await this.#driver.session.runLater(this.open());
    if (this.#hasImages) await this.prepare();
  }

  enablePeerAccess(peer: Device): boolean {
    const { session, handle, vendor } = this.#driver;
    const [ours, theirs] = [this.#position.ordinal, peer.#position.ordinal];
    if (ours === theirs || !session.now.canAccessPeer(handle, ours, theirs)) return false;
    try {
      session.now.enablePeerAccess(this.context, peer.context);
      return true;
    } catch (error) {
      if (!(error instanceof GpuError) || error.status === undefined) throw error;
      if (error.status === vendor.statuses.peerAlreadyEnabled) return true;
      if (vendor.statuses.peerRefused.includes(error.status)) return false;
      throw error;
    }
  }

  describe(): string {
    const { session, handle } = this.#driver;
    const { ordinal, index, replica } = this.#position;
    const gibibytes = session.now.totalMemory(handle, ordinal) / 2 ** 30;
    const parts = [
      session.now.deviceName(handle, ordinal),
      `${gibibytes.toFixed(1)} GiB`,
      this.target().architecture,
    ];
    if (replica > 0) parts.push(`a further context on GPU ${ordinal}`);
    else if (ordinal !== index) parts.push(`GPU ${ordinal}`);
    return parts.join(', ');
  }

  kernelStatus(): KernelStatus {
    const driver = this.#driver;
    return this.#kernels ?? driver.session.runNow(predictKernels(driver, this.target()));
  }

  target(): Target {
    const { vendor, session, handle, version } = this.#driver;
    const architecture = vendor.architecture({
      attribute: (id) => this.attribute(id),
      properties: (nbytes) => session.now.properties(handle, this.#position.ordinal, nbytes),
    });
    return { architecture, driverVersion: version };
  }

  attribute(id: number): number {
    return this.#driver.session.now.attribute(this.#driver.handle, this.#position.ordinal, id);
  }

  get #hasImages(): boolean {
    this.#isPrebuilt ??= isPrebuilt(this.#driver, this.target());
    return this.#isPrebuilt;
  }

  async #warmUp(): Promise<void> {
    const { session } = this.#driver;
    const context = await session.runLater(this.open());
    // So that GPUs of one kind compile once between them: the others then find it in the cache.
    const { modules } = await session.runInTurn(this.#loadKernels());
    for (const module of modules?.values() ?? []) {
      await session.later('preloadKernels', context, module);
    }
  }

  *#loadKernels(): Steps<LoadedKernels> {
    const context = yield* this.open();
    const kernels = this.#kernels ?? (yield* loadKernels(this.#driver, this.target(), context));
    // A blocking call may have loaded them meanwhile.
    this.#kernels ??= kernels;
    return this.#kernels;
  }

  #createLauncher(modules: ReadonlyMap<string, ModuleHandle>): Launcher {
    const { findKernel, launch } = this.#driver.session.now;
    const kernels = new Map<string, Kernel>();
    const find = (name: string): Kernel => {
      const unit = [...modules.keys()].findLast((unit) => name.startsWith(`${unit}_`));
      const module = modules.get(unit ?? '');
      if (module === undefined) throw new GpuError('UNSUPPORTED', `no unit has the kernel ${name}`);
      const id = findKernel(this.context, module, name);
      const kernel: Kernel = (stream, blocks, threads) => launch(id, stream, blocks, threads);
      kernels.set(name, kernel);
      return kernel;
    };
    return {
      multiprocessors: this.attribute(this.#driver.vendor.constants.multiprocessorAttribute),
      kernel: (name) => kernels.get(name) ?? find(name),
    };
  }
}
