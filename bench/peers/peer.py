"""What the peers share. Operations are those of ../workload.ts.

A peer declines work by raising NotImplementedError with the reason.
"""

import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

DIGEST_CHUNK = 1 << 20


class Task(NamedTuple):
    call: Callable
    # Takes what the last call returned, and gives the arrays to check by name.
    outputs: Callable = lambda result: {"result": result}
    has_values: bool = True


def writing(destination, call):
    return Task(call, lambda _: {"result": destination})


def rearranges(operation):
    source = operation["from"]
    return bool(source["view"]) or source["dtype"] != operation["to"]["dtype"]


class Peer(ABC):
    version: str
    device_name = "cpu"

    def __init__(self, threads):
        self._pool = ThreadPoolExecutor(threads)
        self._scratch = np.empty(0, np.uint8)

    @abstractmethod
    def zeros(self, shape, dtype, place): ...

    @abstractmethod
    def from_bytes(self, data, dtype, place):
        """A one-dimensional array with the bytes of a NumPy array."""

    @abstractmethod
    def to_bytes(self, array):
        """The array's bytes in row-major order, as a NumPy array."""

    @abstractmethod
    def is_row_major(self, array): ...

    @abstractmethod
    def allocate(self, shape, dtype):
        """The task of making an uninitialised array on the device."""

    @abstractmethod
    def copy(self, base, operation):
        """The task of a copy. `base` is its source before the view steps."""

    def permute(self, array, dims):
        return array.transpose(dims)

    def transpose(self, array):
        return Task(partial(array.swapaxes, 0, 1))

    def checkpoint(self, operation, source, target):
        raise NotImplementedError("checkpoints are compared with PyTorch alone")

    def synchronize(self, result):
        """Waits for the device. `result` is what the last call returned, if there was one."""

    def empty_cache(self):
        """Returns the memory that the library has kept for reuse."""

    def prepare(self, assignment):
        operation = assignment["operation"]
        if "checkpoint" in operation:
            return self.checkpoint(operation, assignment["input"], assignment["output"])
        if operation["kind"] == "allocate":
            return self.allocate(operation["shape"], operation["dtype"])._replace(has_values=False)
        source = operation["from"]
        if operation["kind"] == "copy":
            self.check_copy(operation)
        period = np.fromfile(assignment["input"], np.uint8)
        base = self.repeated(self.from_bytes(period, source["dtype"], source["place"]), source)
        if operation["kind"] == "transpose":
            return self.transpose(self.viewed(base, source["view"]))
        return self.copy(base, operation)

    def check_copy(self, operation):
        """Declines a copy before time goes into making its source."""

    def repeated(self, period, source):
        count = math.prod(source["shape"])
        whole = self.zeros([count], source["dtype"], source["place"])
        for start in range(0, count, len(period)):
            whole[start : start + len(period)] = period[: count - start]
        return whole.reshape(source["shape"])

    def viewed(self, array, steps):
        for step in steps:
            if step["op"] == "permute":
                array = self.permute(array, step["dims"])
            else:
                kept = slice(step["start"], step["end"], step["step"])
                array = array[(slice(None),) * step["dim"] + (kept,)]
        return array

    def scratch(self, nbytes):
        """Host memory for a download, kept because touching new pages costs more than the copy."""
        if self._scratch.size < nbytes:
            self._scratch = np.empty(nbytes, np.uint8)
        return self._scratch[:nbytes]

    def describe(self, task, result):
        lines = []
        for name, array in task.outputs(result).items():
            dtype = str(array.dtype).removeprefix("torch.")
            shape = "x".join(map(str, array.shape))
            layout = "row-major" if self.is_row_major(array) else "strided"
            digest = self._digest(self.to_bytes(array)) if task.has_values else 0
            lines.append(f"{name} {dtype} {shape} {layout} {digest}")
        return lines

    def _digest(self, data):
        chunks = (data[at : at + DIGEST_CHUNK] for at in range(0, data.size, DIGEST_CHUNK))
        return zlib.crc32(np.fromiter(self._pool.map(zlib.crc32, chunks), "<u4"))
