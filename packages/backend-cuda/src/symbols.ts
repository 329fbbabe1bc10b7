// Exported names, with their version suffixes: the bare cuMemAlloc is an older, 32-bit function.

export const DRIVER_SYMBOLS = {
  init: 'cuInit',
  getVersion: 'cuDriverGetVersion',
  getErrorName: 'cuGetErrorName',
  getErrorText: 'cuGetErrorString',

  getDeviceCount: 'cuDeviceGetCount',
  getDevice: 'cuDeviceGet',
  getDeviceName: 'cuDeviceGetName',
  getTotalMemory: 'cuDeviceTotalMem_v2',
  getAttribute: 'cuDeviceGetAttribute',
  getPeerAbility: 'cuDeviceCanAccessPeer',

  retainPrimaryContext: 'cuDevicePrimaryCtxRetain',
  pushNewContext: 'cuCtxCreate_v2',
  popContext: 'cuCtxPopCurrent_v2',
  getContext: 'cuCtxGetCurrent',
  setContext: 'cuCtxSetCurrent',
  synchronizeContext: 'cuCtxSynchronize',
  enablePeerAccess: 'cuCtxEnablePeerAccess',

  allocate: 'cuMemAlloc_v2',
  free: 'cuMemFree_v2',
  getMemoryInfo: 'cuMemGetInfo_v2',
  pin: 'cuMemHostRegister_v2',
  unpin: 'cuMemHostUnregister',
  getRange: 'cuMemGetAddressRange_v2',

  exportMemory: 'cuIpcGetMemHandle',
  openMemory: 'cuIpcOpenMemHandle_v2',
  closeMemory: 'cuIpcCloseMemHandle',

  write: 'cuMemcpyHtoDAsync_v2',
  read: 'cuMemcpyDtoHAsync_v2',
  copy: 'cuMemcpyDtoDAsync_v2',
  copyPeer: 'cuMemcpyPeerAsync',

  createStream: 'cuStreamCreate',
  destroyStream: 'cuStreamDestroy_v2',
  synchronizeStream: 'cuStreamSynchronize',
  waitForEvent: 'cuStreamWaitEvent',

  createEvent: 'cuEventCreate',
  destroyEvent: 'cuEventDestroy_v2',
  recordEvent: 'cuEventRecord',
  queryEvent: 'cuEventQuery',
  synchronizeEvent: 'cuEventSynchronize',
  getElapsed: 'cuEventElapsedTime',

  loadModule: 'cuModuleLoadData',
  getKernel: 'cuModuleGetFunction',
  launch: 'cuLaunchKernel',
  getKernelAttribute: 'cuFuncGetAttribute',
  setKernelAttribute: 'cuFuncSetAttribute',
  // From CUDA 12.4. Without them, a kernel is loaded when it is first planned.
  countKernels: 'cuModuleGetFunctionCount',
  listKernels: 'cuModuleEnumerateFunctions',
  loadKernel: 'cuFuncLoad',
};

export const COMPILER_SYMBOLS = {
  getVersion: 'nvrtcVersion',
  getErrorName: 'nvrtcGetErrorString',
  createProgram: 'nvrtcCreateProgram',
  destroyProgram: 'nvrtcDestroyProgram',
  compileProgram: 'nvrtcCompileProgram',
  addExpression: 'nvrtcAddNameExpression',
  getSymbol: 'nvrtcGetLoweredName',
  getLogSize: 'nvrtcGetProgramLogSize',
  getLog: 'nvrtcGetProgramLog',
  getImageSize: 'nvrtcGetCUBINSize',
  getImage: 'nvrtcGetCUBIN',
};
