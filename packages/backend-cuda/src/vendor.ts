import { join } from 'node:path';
import type { CompilerTable, DriverTable, StatusTable, Vendor } from '@tensorferry/gpu';
import { CU, STICKY_ERRORS } from './constants.js';
import { COMPILER_SYMBOLS, DRIVER_SYMBOLS } from './symbols.js';

// The driver writes 12.8 as 12080.
const majorOf = (version: number) => Math.floor(version / 1000);
const formatVersion = (version: number) => `CUDA ${majorOf(version)}.${(version % 1000) / 10}`;
const parseVersion = (text: string) => {
  const [major, minor] = text.split('.').map(Number);
  return major * 1000 + minor * 10;
};

const driver: DriverTable = {
  name: 'NVIDIA driver',
  // The name without a version is often a toolkit's stub. The second path is the one in WSL.
  libraries: () => ['libcuda.so.1', '/usr/lib/wsl/lib/libcuda.so.1'],
  symbols: DRIVER_SYMBOLS,
  minimumVersion: 12000,
  formatVersion,
  cures: {
    missing:
      'If this machine has an NVIDIA GPU, install driver 525 or later. A container also needs the ' +
      'GPU passed in, as with `docker run --gpus all`.',
    outdated: 'Update the NVIDIA driver to 525 or later.',
    broken: 'Check that `nvidia-smi` works, and reinstall the NVIDIA driver if it does not.',
  },
};

const unavailable = (cure: string) => ({ code: 'DEVICE_UNAVAILABLE', cure }) as const;

const statuses: StatusTable = {
  fatal: Object.values(STICKY_ERRORS),
  noDevice: CU.CUDA_ERROR_NO_DEVICE,
  peerAlreadyEnabled: CU.CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED,
  peerRefused: [CU.CUDA_ERROR_PEER_ACCESS_UNSUPPORTED, CU.CUDA_ERROR_TOO_MANY_PEERS],
  known: {
    [CU.CUDA_ERROR_INVALID_VALUE]: { code: 'INVALID_ARGUMENT' },
    [CU.CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED]: { code: 'INVALID_ARGUMENT' },
    [CU.CUDA_ERROR_OUT_OF_MEMORY]: { code: 'OUT_OF_MEMORY' },
    [CU.CUDA_ERROR_NOT_SUPPORTED]: { code: 'UNSUPPORTED' },
    [CU.CUDA_ERROR_STUB_LIBRARY]: {
      name: 'CUDA_ERROR_STUB_LIBRARY',
      ...unavailable(
        "The library that was found is a toolkit's stub. Take its folder out of LD_LIBRARY_PATH, " +
          'and install the NVIDIA driver.',
      ),
    },
    [CU.CUDA_ERROR_NO_DEVICE]: unavailable(
      'Check that `nvidia-smi` lists a GPU, and that CUDA_VISIBLE_DEVICES does not hide it.',
    ),
    [CU.CUDA_ERROR_DEVICE_UNAVAILABLE]: unavailable(
      'Another process has this GPU to itself. End it, or change the compute mode with `nvidia-smi`.',
    ),
    [CU.CUDA_ERROR_SYSTEM_NOT_READY]: unavailable('Start the nvidia-fabricmanager service.'),
    [CU.CUDA_ERROR_SYSTEM_DRIVER_MISMATCH]: unavailable(
      "The driver's library and kernel module differ, as they do after an update. Reboot.",
    ),
    [CU.CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE]: unavailable(
      "This GPU cannot use a cuda-compat package. Take that package's folder off the library path.",
    ),
  },
};

const compiler: CompilerTable = {
  name: 'NVRTC',
  libraries(driverVersion, { CUDA_HOME }) {
    // A driver runs machine code from any toolkit of its own major version or an earlier one.
    const majors = [13, 12].filter((major) => major <= majorOf(driverVersion));
    const folders = ['', join(CUDA_HOME || '/usr/local/cuda', 'lib64')];
    return folders.flatMap((folder) => majors.map((major) => join(folder, `libnvrtc.so.${major}`)));
  },
  symbols: COMPILER_SYMBOLS,
  options: (architecture) => [
    '--std=c++17',
    // nvcc infers this for the kernels' generic lambdas, and NVRTC does not.
    '--device-as-default-execution-space',
    `--gpu-architecture=${architecture}`,
  ],
  cure:
    'Install NVRTC (cuda-nvrtc, part of the CUDA toolkit) or name its library in ' +
    'TENSORFERRY_NVRTC_LIBRARY; or install tensorferry from source with nvcc on the PATH.',
};

/** `sm_86` is 86: all digits but the last are the major version. */
const capabilityOf = (architecture: string) => Number(architecture.slice('sm_'.length));

export const cuda: Vendor = {
  type: 'cuda',
  buildFolder: new URL('../build/', import.meta.url),
  driver,
  statuses,
  compiler,
  dlpack: { deviceType: 2, pinnedType: 3 },
  constants: {
    nonBlockingStream: CU.CU_STREAM_NON_BLOCKING,
    untimedEvent: CU.CU_EVENT_DISABLE_TIMING,
    portablePin: CU.CU_MEMHOSTREGISTER_PORTABLE,
    ipcOpenFlags: CU.CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS,
    multiprocessorAttribute: CU.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
    sharedBytesAttribute: CU.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
    kernelAttributes: {
      maxThreads: CU.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
      staticSharedBytes: CU.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
      maxDynamicSharedBytes: CU.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
    },
  },
  architecture({ attribute }) {
    const major = attribute(CU.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    return `sm_${major}${attribute(CU.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)}`;
  },
  objectToImages({ toolkit, architectures }, { architecture, driverVersion }) {
    const [capability, built] = [capabilityOf(architecture), architectures.map(capabilityOf)];
    if (capability < Math.min(...built)) return `the built ones need ${architectures[0]} or later`;
    const hasMachineCode = built.some(
      (other) => other <= capability && Math.floor(other / 10) === Math.floor(capability / 10),
    );
    // Machine code needs only the toolkit's major version. PTX needs the minor one too.
    const needed = hasMachineCode ? majorOf(parseVersion(toolkit)) * 1000 : parseVersion(toolkit);
    if (driverVersion >= needed) return undefined;
    return `the built ones need a driver for ${formatVersion(needed)}`;
  },
};
