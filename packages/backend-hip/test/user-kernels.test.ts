// The real hipRTC. The forwarder says which GPU there is.
import { userKernelSuite } from '../../backend-cuda/test/user-kernels-suite.js';
import { hipMachine } from './machine.js';
import { needLibrary } from './rocm.js';

userKernelSuite((skip) =>
  hipMachine({ TENSORFERRY_HIPRTC_LIBRARY: needLibrary('libhiprtc', skip) }),
);
