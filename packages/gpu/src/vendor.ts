import type { ErrorCode } from '@tensorferry/core';

/** All that differs between GPU vendors. */
export interface Vendor {
  /** The device type. It also starts the names of the vendor's built files and settings. */
  readonly type: string;
  /** Holds what `buildAddon` and the vendor's own build wrote. */
  readonly buildFolder: URL;
  readonly driver: DriverTable;
  readonly statuses: StatusTable;
  readonly constants: Constants;
  readonly compiler: CompilerTable;
  /** DLPack's codes for its device memory, and for host memory that it has pinned. */
  readonly dlpack: { readonly deviceType: number; readonly pinnedType: number };
  /** Names a GPU's instruction set, as the compiler takes it. */
  architecture(gpu: GpuQueries): string;
  /** For a vendor whose build compiles images: why they cannot run here, if they cannot. */
  objectToImages?(images: ImageManifest, target: Target): string | undefined;
}

export interface GpuQueries {
  attribute(id: number): number;
  /** What `getProperties` writes, given its size. A Buffer, typed so as not to need Node's types. */
  properties(nbytes: number): Uint8Array;
}

export interface DriverTable {
  /** As in "cannot load the ...". */
  readonly name: string;
  /** Tried in order. */
  libraries(environment: Environment): readonly string[];
  /** See Note [Thread state at exit] in native/exit-guard.h. */
  readonly needsExitGuard?: boolean;
  /** The vendor's symbol for each function in native/driver.h. */
  readonly symbols: Readonly<Record<string, string>>;
  readonly minimumVersion: number;
  formatVersion(version: number): string;
  readonly cures: { readonly missing: string; readonly outdated: string; readonly broken: string };
}

export interface StatusTable {
  /** After one of these the device is lost until the process restarts. */
  readonly fatal: readonly number[];
  /** Any other status is a `DEVICE_FAULT` that is not fatal. */
  readonly known: Readonly<Record<number, KnownStatus>>;
  readonly noDevice: number;
  readonly peerAlreadyEnabled: number;
  readonly peerRefused: readonly number[];
}

export interface KnownStatus {
  readonly code: ErrorCode;
  /** For statuses that come from a driver too broken to name them. */
  readonly name?: string;
  readonly cure?: string;
}

export interface Constants {
  readonly nonBlockingStream: number;
  readonly untimedEvent: number;
  readonly portablePin: number;
  readonly ipcOpenFlags: number;
  readonly multiprocessorAttribute: number;
  /** The most shared memory that one block can be given. */
  readonly sharedBytesAttribute: number;
  readonly kernelAttributes: {
    readonly maxThreads: number;
    readonly staticSharedBytes: number;
    readonly maxDynamicSharedBytes: number;
  };
}

export interface CompilerTable {
  /** In capitals it is part of a setting's name. */
  readonly name: string;
  /** Those whose output this driver can run, tried in order. */
  libraries(driverVersion: number, environment: Environment): readonly string[];
  /** The vendor's symbol for each function in native/compiler.h. */
  readonly symbols: Readonly<Record<string, string>>;
  options(architecture: string): readonly string[];
  /** How to get kernels when there is neither a usable image nor this compiler. */
  readonly cure: string;
  /** For a compiler that cannot be trusted to refuse an architecture: whom to ask first. */
  readonly codeGenerator?: CodeGeneratorTable;
}

export interface CodeGeneratorTable {
  readonly name: string;
  /** Those that the compiler at this path may be using, tried in order. */
  libraries(compilerPath: string, driverVersion: number): readonly string[];
  /** The vendor's symbol for each function of `CodeGenerator` in native/compiler.h. */
  readonly symbols: Readonly<Record<string, string>>;
  /** An architecture as the generator lists it. */
  targetName(architecture: string): string;
}

export type Environment = Readonly<Record<string, string | undefined>>;

export interface Target {
  readonly architecture: string;
  readonly driverVersion: number;
}

/** `TYPE-images.json` in the build folder. */
export interface ImageManifest {
  /** The version of the toolkit that compiled them, such as `12.8`. */
  readonly toolkit: string;
  readonly architectures: readonly string[];
  /** The file that holds each unit. */
  readonly files: Readonly<Record<string, string>>;
}

/** `TYPE-source.json` in the build folder: the text of each unit, and of each header by file name. */
export interface KernelSource {
  readonly units: Readonly<Record<string, string>>;
  readonly headers: Readonly<Record<string, string>>;
  /** The headers that only users' kernels include. */
  readonly prelude: Readonly<Record<string, string>>;
}
