"""Opens the tensor that tensorferry's toIpc() describes, and subtracts each row's minimum."""

import contextlib
import json
import sys

import cupy
from cupy.cuda import runtime


@contextlib.contextmanager
def opened(tensor):
    """The tensor as a CuPy array. torch.from_dlpack(array) makes it a PyTorch tensor."""
    with cupy.cuda.Device(int(tensor["device"].split(":")[1])):
        address = runtime.ipcOpenMemHandle(bytes.fromhex(tensor["handle"]))
        try:
            width = cupy.dtype(tensor["dtype"]).itemsize
            memory = cupy.cuda.UnownedMemory(address, tensor["nbytes"], owner=None)
            yield cupy.ndarray(
                tensor["shape"],
                tensor["dtype"],
                cupy.cuda.MemoryPointer(memory, tensor["offset"] * width),
                strides=[stride * width for stride in tensor["strides"]],
            )
        finally:
            # The exporter cannot see this process's streams.
            runtime.deviceSynchronize()
            runtime.ipcCloseMemHandle(address)


with opened(json.loads(sys.argv[1])) as rows:
    rows -= rows.min(axis=1, keepdims=True)
    print(f"changed {rows.shape[0]} x {rows.shape[1]} {rows.dtype} in place")
