/** The numbers that we use from hip_runtime_api.h, under its own names. */
export const HIP = {
  hipStreamNonBlocking: 1,
  hipEventDisableTiming: 2,
  hipHostRegisterPortable: 1,
  hipDeviceAttributeMultiprocessorCount: 63,
  hipDeviceAttributeMaxSharedMemoryPerBlock: 74,
  HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: 0,
  HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: 1,
  HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: 8,

  hipErrorInvalidValue: 1,
  hipErrorOutOfMemory: 2,
  hipErrorInvalidConfiguration: 9,
  hipErrorNoDevice: 100,
  hipErrorInvalidDevice: 101,
  hipErrorPeerAccessUnsupported: 217,
  hipErrorPeerAccessAlreadyEnabled: 704,
  hipErrorHostMemoryAlreadyRegistered: 712,
  hipErrorNotSupported: 801,
} as const;

/** ROCm 5 had 0 for it. */
export const hipIpcMemLazyEnablePeerAccess = 1;

/** After one of these, nothing on the device can be trusted. */
export const FATAL_ERRORS = {
  hipErrorDeinitialized: 4,
  hipErrorECCNotCorrectable: 214,
  hipErrorIllegalAddress: 700,
  hipErrorLaunchTimeOut: 702,
  hipErrorAssert: 710,
  hipErrorLaunchFailure: 719,
} as const;

/** In bytes, `hipDeviceProp_tR0600` and its `gcnArchName`, which no attribute gives. */
export const PROPERTIES = { size: 1472, architectureOffset: 1160 } as const;
