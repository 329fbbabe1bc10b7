// A complete backend: two devices whose memory is JavaScript arrays. It imports nothing at run time.
const DEVICES = 2;
const CAPACITY = 2 ** 30;

/** @param {import('tensorferry/plugin').DevicePlace<Buffer>} place @param {number} nbytes */
const bytesAt = ({ segment, offset }, nbytes) => segment.subarray(offset, offset + nbytes);

/** @returns {import('tensorferry/plugin').Backend<Buffer>} */
export function ramBackend(type = 'ram') {
  const free = Array(DEVICES).fill(CAPACITY);
  return {
    type,
    apiVersion: 1,

    allocator: {
      // A segment is any value that you like. Core caches segments and cuts tensors from them.
      allocate(device, nbytes) {
        if (nbytes > free[device]) {
          // Core reads the code, empties its cache and tries again.
          const error = new Error(`${nbytes} bytes requested, ${free[device]} free`);
          throw Object.assign(error, { code: 'OUT_OF_MEMORY' });
        }
        const segment = Buffer.alloc(nbytes);
        free[device] -= nbytes;
        return segment;
      },
      free(device, segment) {
        free[device] += segment.length;
      },
      // Optional. It improves out-of-memory messages, and lets the suite look for leaks.
      memoryInfo: (device) => ({ free: free[device], total: CAPACITY }),
    },

    copyEngine: {
      write(dst, src) {
        bytesAt(dst, src.nbytes).set(src.bytes());
      },
      read(dst, src) {
        dst.bytes().set(bytesAt(src, dst.nbytes));
      },
      // Optional. Without these two, core sends the bytes by way of the host.
      copy(dst, src, nbytes) {
        bytesAt(dst, nbytes).set(bytesAt(src, nbytes));
      },
      fill(dst, pattern, nbytes) {
        bytesAt(dst, nbytes).fill(pattern);
        return true;
      },
    },

    guard: { deviceCount: () => DEVICES },
  };
}

// The default export is what TENSORFERRY_BACKENDS and `tensorferry conformance` load.
export default ramBackend();
