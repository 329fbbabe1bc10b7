// The vendor's run-time compiler, set up for one kind of GPU.
import { readFileSync } from 'node:fs';
import type { CompilerHandle } from './addon.js';
import { DiskCache } from './disk-cache.js';
import type { Driver } from './driver.js';
import { unavailable } from './errors.js';
import { openFirst } from './libraries.js';
import { type Steps, slow } from './session.js';
import type { KernelSource, Target } from './vendor.js';

export interface Program {
  readonly file: string;
  readonly source: string;
  /** The text of each file that it may include. */
  readonly headers: Readonly<Record<string, string>>;
  /** Besides the vendor's own. */
  readonly options?: readonly string[];
  /** C++ that names kernels, such as `scale<float>`. */
  readonly expressions?: readonly string[];
}

export interface Compiled {
  readonly image: Uint8Array;
  /** One for each expression. */
  readonly symbols: readonly string[];
}

export class Compiler {
  /** With its version. */
  readonly name: string;
  readonly cache: DiskCache;
  /** The source that comes with the package. */
  readonly library: KernelSource;
  readonly #handle: CompilerHandle;
  readonly #target: Target;
  readonly #options: readonly string[];

  /** Throws the reason if there is no compiler for the target. */
  static *open(driver: Driver, target: Target): Steps<Compiler> {
    const { name, symbols, cure } = driver.vendor.compiler;
    const paths = driver.settings.compilerLibraries(target.driverVersion);
    const { handle, path } = yield* openFirst('openCompiler', { name, paths, symbols, cure });
    yield* checkArchitecture(driver, path, target);
    return new Compiler(driver, target, handle);
  }

  private constructor(
    { vendor, settings, session }: Driver,
    target: Target,
    handle: CompilerHandle,
  ) {
    this.name = `${vendor.compiler.name} ${session.now.compilerVersion(handle).join('.')}`.trim();
    this.cache = new DiskCache(() => settings.cacheFolder());
    const sourcePath = new URL(`${vendor.type}-source.json`, vendor.buildFolder);
    this.library = JSON.parse(readFileSync(sourcePath, 'utf8'));
    this.#handle = handle;
    this.#target = target;
    this.#options = vendor.compiler.options(target.architecture);
  }

  *compile({ file, source, headers, options = [], expressions = [] }: Program): Steps<Compiled> {
    const all = [...this.#options, ...options];
    const [image, ...symbols] = yield* slow(
      'compile',
      this.#handle,
      file,
      source,
      headers,
      all,
      expressions,
    );
    return { image, symbols: symbols.map((bytes) => new TextDecoder().decode(bytes)) };
  }

  /** For a program that reads no file but its `headers`. */
  *compileCached(program: Program): Steps<Compiled> {
    const key = [this.name, this.#target, this.#options, program];
    const cached = this.cache.read(key);
    if (cached) return fromBytes(cached);
    const compiled = yield* this.compile(program);
    this.cache.write(key, toBytes(compiled));
    return compiled;
  }
}

/** A line of symbols, then the image. */
const toBytes = ({ image, symbols }: Compiled): Uint8Array =>
  Buffer.concat([Buffer.from(`${JSON.stringify(symbols)}\n`), image]);

function fromBytes(bytes: Uint8Array): Compiled {
  const end = bytes.indexOf('\n'.charCodeAt(0));
  const symbols = JSON.parse(new TextDecoder().decode(bytes.subarray(0, end)));
  return { image: bytes.subarray(end + 1), symbols };
}

function* checkArchitecture(driver: Driver, compilerPath: string, target: Target): Steps<void> {
  const { name: compilerName, codeGenerator, cure } = driver.vendor.compiler;
  if (!codeGenerator) return;
  const { name, symbols, targetName } = codeGenerator;
  const paths = codeGenerator.libraries(compilerPath, target.driverVersion);
  const { handle } = yield* openFirst('openCodeGenerator', { name, paths, symbols, cure });
  if (!driver.session.now.targets(handle).includes(targetName(target.architecture))) {
    throw unavailable(`${compilerName} (${compilerPath}) does not know this GPU`, cure);
  }
}
