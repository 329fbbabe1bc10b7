export const DRIVER_SYMBOLS = {
  init: 'hipInit',
  getVersion: 'hipRuntimeGetVersion',
  // These two answer through a parameter, as the shim expects. hipGetErrorName returns its text.
  getErrorName: 'hipDrvGetErrorName',
  getErrorText: 'hipDrvGetErrorString',

  getDeviceCount: 'hipGetDeviceCount',
  getDevice: 'hipDeviceGet',
  getDeviceName: 'hipDeviceGetName',
  getTotalMemory: 'hipDeviceTotalMem',
  getAttribute: 'hipDeviceGetAttribute',
  // The suffix fixes the struct's layout. The bare name fills that of ROCm 5.
  getProperties: 'hipGetDevicePropertiesR0600',
  getPeerAbility: 'hipDeviceCanAccessPeer',

  getContext: 'hipGetDevice',
  setContext: 'hipSetDevice',
  synchronizeContext: 'hipDeviceSynchronize',
  enablePeerAccess: 'hipDeviceEnablePeerAccess',

  allocate: 'hipMalloc',
  free: 'hipFree',
  getMemoryInfo: 'hipMemGetInfo',
  pin: 'hipHostRegister',
  unpin: 'hipHostUnregister',
  getRange: 'hipMemGetAddressRange',

  exportMemory: 'hipIpcGetMemHandle',
  openMemory: 'hipIpcOpenMemHandle',
  closeMemory: 'hipIpcCloseMemHandle',

  write: 'hipMemcpyHtoDAsync',
  read: 'hipMemcpyDtoHAsync',
  copy: 'hipMemcpyDtoDAsync',
  copyPeer: 'hipMemcpyPeerAsync',

  createStream: 'hipStreamCreateWithFlags',
  destroyStream: 'hipStreamDestroy',
  synchronizeStream: 'hipStreamSynchronize',
  waitForEvent: 'hipStreamWaitEvent',

  createEvent: 'hipEventCreateWithFlags',
  destroyEvent: 'hipEventDestroy',
  recordEvent: 'hipEventRecord',
  queryEvent: 'hipEventQuery',
  synchronizeEvent: 'hipEventSynchronize',
  getElapsed: 'hipEventElapsedTime',

  loadModule: 'hipModuleLoadData',
  getKernel: 'hipModuleGetFunction',
  launch: 'hipModuleLaunchKernel',
  // None is ever set: a kernel may use all of an AMD GPU's shared memory without asking first.
  getKernelAttribute: 'hipFuncGetAttribute',
};

// hiprtcVersion is left out: it does not follow ROCm's version, and says 9.0 in ROCm 6.3.
export const COMPILER_SYMBOLS = {
  getErrorName: 'hiprtcGetErrorString',
  createProgram: 'hiprtcCreateProgram',
  destroyProgram: 'hiprtcDestroyProgram',
  compileProgram: 'hiprtcCompileProgram',
  addExpression: 'hiprtcAddNameExpression',
  getSymbol: 'hiprtcGetLoweredName',
  getLogSize: 'hiprtcGetProgramLogSize',
  getLog: 'hiprtcGetProgramLog',
  getImageSize: 'hiprtcGetCodeSize',
  getImage: 'hiprtcGetCode',
};

export const CODE_GENERATOR_SYMBOLS = {
  countTargets: 'amd_comgr_get_isa_count',
  getTarget: 'amd_comgr_get_isa_name',
};
