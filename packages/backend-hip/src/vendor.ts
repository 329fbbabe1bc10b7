import { dirname, join } from 'node:path';
import type {
  CodeGeneratorTable,
  CompilerTable,
  DriverTable,
  Environment,
  StatusTable,
  Vendor,
} from '@tensorferry/gpu';
import { FATAL_ERRORS, HIP, hipIpcMemLazyEnablePeerAccess, PROPERTIES } from './constants.js';
import { CODE_GENERATOR_SYMBOLS, COMPILER_SYMBOLS, DRIVER_SYMBOLS } from './symbols.js';

// The runtime writes 6.3.42134 as 60342134.
const versionOf = (major: number, minor: number) => major * 1e7 + minor * 1e5;
const majorOf = (version: number) => Math.floor(version / 1e7);
const minorOf = (version: number) => Math.floor(version / 1e5) % 100;

/** An installation that the user names comes first. The empty folder is the loader's own search. */
function inRocm(files: readonly string[], { ROCM_PATH }: Environment): string[] {
  const folders = ROCM_PATH ? [join(ROCM_PATH, 'lib'), ''] : ['', '/opt/rocm/lib'];
  return folders.flatMap((folder) => files.map((file) => join(folder, file)));
}

const driver: DriverTable = {
  name: 'HIP runtime',
  libraries: (environment) => inRocm(['libamdhip64.so.7', 'libamdhip64.so.6'], environment),
  needsExitGuard: true,
  symbols: DRIVER_SYMBOLS,
  minimumVersion: versionOf(6, 0),
  formatVersion: (version) => `ROCm ${majorOf(version)}.${minorOf(version)}`,
  cures: {
    missing:
      'If this machine has an AMD GPU, install ROCm 6 or 7, and set ROCM_PATH if it is not in ' +
      '/opt/rocm.',
    outdated: 'Update ROCm to 6.0 or later.',
    broken: 'Check that `rocminfo` works, and reinstall ROCm and the amdgpu driver if it does not.',
  },
};

const noGpu = {
  code: 'DEVICE_UNAVAILABLE',
  cure:
    'Check that `rocminfo` lists a GPU, that this user may open /dev/kfd (the render group), and ' +
    'that HIP_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES does not hide it. A container needs ' +
    '`--device /dev/kfd --device /dev/dri`.',
} as const;

const statuses: StatusTable = {
  fatal: Object.values(FATAL_ERRORS),
  noDevice: HIP.hipErrorNoDevice,
  peerAlreadyEnabled: HIP.hipErrorPeerAccessAlreadyEnabled,
  peerRefused: [HIP.hipErrorPeerAccessUnsupported, HIP.hipErrorInvalidDevice],
  known: {
    [HIP.hipErrorInvalidValue]: { code: 'INVALID_ARGUMENT' },
    [HIP.hipErrorInvalidConfiguration]: { code: 'INVALID_ARGUMENT' },
    [HIP.hipErrorHostMemoryAlreadyRegistered]: { code: 'INVALID_ARGUMENT' },
    [HIP.hipErrorOutOfMemory]: { code: 'OUT_OF_MEMORY' },
    [HIP.hipErrorNotSupported]: { code: 'UNSUPPORTED' },
    [HIP.hipErrorNoDevice]: noGpu,
    // What hipInit says in older releases when there is no GPU.
    [HIP.hipErrorInvalidDevice]: noGpu,
  },
};

// hipRTC crashes the process on an architecture that comgr does not know, or with no comgr at all.
const comgr: CodeGeneratorTable = {
  name: 'comgr',
  libraries(compilerPath, driverVersion) {
    const majors = driverVersion >= versionOf(6, 4) ? [3, 2] : [2, 3];
    const files = majors.map((major) => `libamd_comgr.so.${major}`);
    const beside = files.map((file) => join(dirname(compilerPath), file));
    // A hipRTC that is linked to comgr leads to its functions. Others open it when they need it.
    return [...new Set([compilerPath, ...beside, ...files])];
  },
  symbols: CODE_GENERATOR_SYMBOLS,
  targetName: (architecture) => `amdgcn-amd-amdhsa--${architecture}`,
};

const compiler: CompilerTable = {
  name: 'hipRTC',
  // A later hipRTC may write a format that this runtime cannot load.
  libraries: (driverVersion, environment) =>
    inRocm([`libhiprtc.so.${majorOf(driverVersion)}`], environment),
  symbols: COMPILER_SYMBOLS,
  options: (architecture) => [
    '-std=c++17',
    // Casts keep subnormals.
    '-fno-gpu-flush-denormals-to-zero',
    `--offload-arch=${architecture}`,
  ],
  cure:
    'Install the hipRTC and comgr of a ROCm release that supports this GPU, or name the hipRTC ' +
    'library in TENSORFERRY_HIPRTC_LIBRARY.',
  codeGenerator: comgr,
};

export const hip: Vendor = {
  type: 'hip',
  buildFolder: new URL('../build/', import.meta.url),
  driver,
  statuses,
  compiler,
  dlpack: { deviceType: 10, pinnedType: 11 },
  constants: {
    nonBlockingStream: HIP.hipStreamNonBlocking,
    untimedEvent: HIP.hipEventDisableTiming,
    portablePin: HIP.hipHostRegisterPortable,
    ipcOpenFlags: hipIpcMemLazyEnablePeerAccess,
    multiprocessorAttribute: HIP.hipDeviceAttributeMultiprocessorCount,
    sharedBytesAttribute: HIP.hipDeviceAttributeMaxSharedMemoryPerBlock,
    kernelAttributes: {
      maxThreads: HIP.HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
      staticSharedBytes: HIP.HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
      maxDynamicSharedBytes: HIP.HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
    },
  },
  architecture({ properties }) {
    const name = (properties(PROPERTIES.size) as Buffer).toString(
      'latin1',
      PROPERTIES.architectureOffset,
    );
    // As in gfx90a:sramecc+:xnack-. Code that names no feature runs with each one on or off.
    return name.match(/^gfx[\w-]+/)?.[0] ?? 'an unnamed architecture';
  },
};
