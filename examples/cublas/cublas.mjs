// cuBLAS's matrix product on tensors. The loan orders the work and keeps the tensors alive, and the
// device's context is current inside it.
import koffi from 'koffi';
import { empty, withSegments } from 'tensorferry';

const AS_IS = 0;

export function openCublas(path) {
  const library = koffi.load(path);
  const explain = library.func('const char *cublasGetStatusString(int status)');
  const bind = (name, parameters) => {
    const call = library.func(`int ${name}(${parameters})`);
    return (...args) => {
      const status = call(...args);
      if (status !== 0) throw new Error(`${name} failed: ${explain(status)}`);
    };
  };
  const create = bind('cublasCreate_v2', '_Out_ uintptr_t *handle');
  const setStream = bind('cublasSetStream_v2', 'uintptr_t handle, uintptr_t stream');
  const sgemm = bind(
    'cublasSgemm_v2',
    `uintptr_t handle, int transa, int transb, int m, int n, int k, const float *alpha,
     uintptr_t a, int lda, uintptr_t b, int ldb, const float *beta, uintptr_t c, int ldc`,
  );

  /** A handle belongs to the device whose context was current when it was made. */
  const handles = new Map();
  function handleFor(device) {
    if (!handles.has(device)) {
      const made = [0];
      create(made);
      handles.set(device, made[0]);
    }
    return handles.get(device);
  }

  return {
    /** Queues `left` times `right` on the current stream, and returns the product. */
    matmul(left, right) {
      checkOperands(left, right);
      const [[m, k], [, n], { device }] = [left.shape, right.shape, left];
      const product = empty([m, n], { device });
      const uses = [
        [left, 'read'],
        [right, 'read'],
        [product, 'write'],
      ];
      withSegments(uses, ([a, b, c]) => {
        const handle = handleFor(device);
        setStream(handle, c.streamPointer);
        // cuBLAS is column-major, so it sees each matrix transposed, and takes them swapped.
        sgemm(handle, AS_IS, AS_IS, n, m, k, [1], b.pointer, n, a.pointer, k, [0], c.pointer, n);
      });
      return product;
    },
  };
}

/** A library sees only pointers, so it cannot check these itself. */
function checkOperands(left, right) {
  const isUsable = (matrix) =>
    matrix.shape.length === 2 &&
    matrix.dtype === 'float32' &&
    matrix.device.type === 'cuda' &&
    matrix.isContiguous();
  if (
    [left, right].every(isUsable) &&
    left.device === right.device &&
    left.shape[1] === right.shape[0]
  )
    return;
  throw new Error(
    `matmul takes contiguous float32 [m, k] and [k, n] on one cuda device, not ${left} and ${right}`,
  );
}
