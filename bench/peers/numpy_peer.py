from functools import partial
from operator import setitem

import numpy as np
from peer import Peer, Task, unchecked, writing


class NumPyPeer(Peer):
    """Also serves the host's side of CuPy and JAX, whose host arrays are NumPy's."""

    version = f"NumPy {np.__version__}"
    lacks = ("bfloat16", "float8_e4m3fn", "float8_e5m2")
    calls = {
        "empty": lambda x: unchecked(partial(np.empty, x.shape, x.dtype)),
        "transpose": lambda x: Task(partial(x.swapaxes, 0, 1)),
    }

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

    def copy(self, operation):
        self.check_copy(operation)
        return self.copy_from(self.base(operation["from"]), operation)

    def copy_from(self, base, operation):
        """`base` is the source before its view steps."""
        source = self.viewed(base, operation["from"]["view"])
        if "affine" in operation:
            return self._scaled(source, operation)
        if operation["into"] == "new":
            return Task(partial(source.astype, np.dtype(operation["to"]["dtype"]), "C"))
        destination = self.destination(operation["to"])
        return writing(destination, partial(setitem, destination, ..., source))

    def _scaled(self, source, operation):
        destination = self.destination(operation["to"])
        scale, bias = self.factors(operation, destination.dtype)

        def call():
            np.multiply(source, scale, out=destination)
            np.add(destination, bias, out=destination)

        return writing(destination, call)


def create(device, threads):
    if device != "cpu":
        raise NotImplementedError(f"it does not run on {device}")
    return NumPyPeer(threads)
