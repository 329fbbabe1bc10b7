from functools import partial

import cupy
import cupyx
import ml_dtypes  # noqa: F401 (gives NumPy and CuPy bfloat16)
import numpy as np
from numpy_peer import NumPyPeer
from peer import FILL_VALUE, WINDOW_BYTES, Task, rearranges, unchecked, writing

KERNEL = 'extern "C" __global__ void put(float* x, float value) { x[threadIdx.x] = value; }'


def launch(x):
    kernel = cupy.RawKernel(KERNEL, "put")
    return writing(x, partial(kernel, (1,), (x.size,), (x, np.float32(FILL_VALUE))))


class CuPyPeer(NumPyPeer):
    version = f"CuPy {cupy.__version__}"
    lacks = ("float8_e4m3fn", "float8_e5m2")
    calls = {"empty": lambda x: unchecked(partial(cupy.empty, x.shape, x.dtype)), "launch": launch}

    def __init__(self, index, threads):
        super().__init__(threads)
        self.device = cupy.cuda.Device(index)
        self.device.use()
        self.device_name = f"cuda:{index}"
        cupy.empty(1)  # Starts the driver.
        self._window = np.empty(WINDOW_BYTES, np.uint8)

    def zeros(self, shape, dtype, place):
        make = {"host": np.zeros, "pinned": cupyx.zeros_pinned, "device": cupy.zeros}[place]
        return make(tuple(shape), np.dtype(dtype))

    def from_bytes(self, data, dtype, place):
        return cupy.asarray(data.view(dtype)) if place == "device" else data.view(dtype)

    def to_bytes(self, array):
        if isinstance(array, np.ndarray):
            return super().to_bytes(array)
        return cupy.ascontiguousarray(array).reshape(-1).view(np.uint8)

    def to_numpy(self, data):
        return data if isinstance(data, np.ndarray) else data.get(out=self._window[: len(data)])

    def copy_from(self, base, operation):
        leaves = operation["from"]["place"] == "device"
        arrives = operation["to"]["place"] == "device"
        if leaves == arrives:
            return super().copy_from(base, operation)
        return self._upload(base, operation) if arrives else self._download(base, operation)

    def _upload(self, base, operation):
        if operation["into"] == "new" and not rearranges(operation):
            return Task(partial(cupy.asarray, base))
        landed = self.zeros(base.shape, base.dtype, "device")
        if not rearranges(operation):
            return writing(landed, partial(landed.set, base))
        on_device = super().copy_from(landed, operation)

        def call():
            landed.set(base)
            return on_device.call()

        return on_device._replace(call=call)

    def _download(self, base, operation):
        source = self.viewed(base, operation["from"]["view"])
        dtype, place = np.dtype(operation["to"]["dtype"]), operation["to"]["place"]
        packed = partial(source.astype, dtype, order="C", copy=False)
        if operation["into"] == "existing":
            destination = self.zeros(source.shape, dtype, place)
            return writing(destination, lambda: packed().get(out=destination))
        make = cupyx.empty_pinned if place == "pinned" else np.empty
        return Task(lambda: packed().get(out=make(source.shape, dtype)))

    def synchronize(self, result):
        self.device.synchronize()

    def empty_cache(self):
        cupy.get_default_memory_pool().free_all_blocks()


def create(device, threads):
    if not device.startswith("cuda:"):
        raise NotImplementedError(f"it does not run on {device}")
    return CuPyPeer(int(device.removeprefix("cuda:")), threads)
