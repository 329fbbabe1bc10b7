from functools import partial
from operator import setitem

import numpy as np
from peer import Peer, Task, writing


class NumPyPeer(Peer):
    """Also serves the host's side of CuPy and JAX, whose host arrays are NumPy's."""

    version = f"NumPy {np.__version__}"
    lacks = ("bfloat16", "float8_e4m3fn")

    def check_copy(self, operation):
        for dtype in (operation["from"]["dtype"], operation["to"]["dtype"]):
            if dtype in self.lacks:
                raise NotImplementedError(f"it has no {dtype}")

    def zeros(self, shape, dtype, place):
        return np.zeros(shape, dtype)

    def from_bytes(self, data, dtype, place):
        return data.view(dtype)

    def to_bytes(self, array):
        return np.ascontiguousarray(array).reshape(-1).view(np.uint8)

    def is_row_major(self, array):
        return array.flags.c_contiguous

    def allocate(self, shape, dtype):
        return Task(partial(np.empty, tuple(shape), np.dtype(dtype)))

    def copy(self, base, operation):
        source = self.viewed(base, operation["from"]["view"])
        target = operation["to"]
        if operation["into"] == "new":
            return Task(partial(source.astype, np.dtype(target["dtype"]), "C"))
        destination = self.zeros(source.shape, target["dtype"], target["place"])
        return writing(destination, partial(setitem, destination, ..., source))


def create(device, threads):
    if device != "cpu":
        raise NotImplementedError(f"it does not run on {device}")
    return NumPyPeer(threads)
