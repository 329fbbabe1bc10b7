"""What the peers share. Operations are those of ../workload.ts.

A peer declines work by raising NotImplementedError with the reason.
"""

import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

DIGEST_CHUNK = 1 << 20
# Outputs come to the host through one window, because touching new pages costs more than the copy.
WINDOW_BYTES = 64 << 20
FILL_VALUE = 3


class Task(NamedTuple):
    call: Callable
    # Takes what the last call returned, and gives the arrays to check by name.
    outputs: Callable = lambda result: {"result": result}


def writing(destination, call):
    return Task(call, lambda _: {"result": destination})


def unchecked(call):
    """For a call that makes no array, or one with no defined values."""
    return Task(call, lambda _: {})


def rearranges(operation):
    source = operation["from"]
    return bool(source["view"]) or source["dtype"] != operation["to"]["dtype"]


class Peer(ABC):
    """An operation is prepared by the method that its kind names."""

    version: str
    device_name = "cpu"
    # By name, a function from an array to its Task.
    calls = {}

    def __init__(self, threads):
        self._pool = ThreadPoolExecutor(threads)

    @abstractmethod
    def zeros(self, shape, dtype, place): ...

    @abstractmethod
    def from_bytes(self, data, dtype, place):
        """A one-dimensional array with the bytes of a NumPy array."""

    @abstractmethod
    def to_bytes(self, array):
        """The array's bytes in row-major order, in one dimension."""

    @abstractmethod
    def is_row_major(self, array): ...

    def to_numpy(self, data):
        """At most WINDOW_BYTES of what `to_bytes` gave, valid until the next call."""
        return data

    def from_list(self, values, dtype):
        return np.array(values, dtype)

    def permute(self, array, dims):
        return array.transpose(dims)

    def flip(self, array, dims):
        steps = (-1 if dim in dims else 1 for dim in range(array.ndim))
        return array[tuple(slice(None, None, step) for step in steps)]

    def synchronize(self, result):
        """Waits for the device. `result` is what the last call returned, if there was one."""

    def empty_cache(self):
        """Returns the memory that the library has kept for reuse."""

    def prepare(self, assignment):
        operation = assignment["operation"]
        self.input, self.output = assignment["input"], assignment["output"]
        if not hasattr(self, operation["kind"]):
            raise NotImplementedError(f"it has no {operation['kind']}")
        return getattr(self, operation["kind"])(operation)

    def call(self, operation):
        if operation["name"] not in self.calls:
            raise NotImplementedError(f"it has no {operation['name']}")
        return self.calls[operation["name"]](self.source(operation["from"]))

    def blank(self, operand):
        """The operand's flat allocation from its offset on, zeroed."""
        offset, count = operand["offset"], math.prod(operand["shape"])
        return self.zeros([offset + count], operand["dtype"], operand["place"])[offset:]

    def destination(self, operand):
        return self.viewed(self.blank(operand).reshape(operand["shape"]), operand["view"])

    def source(self, operand):
        return self.viewed(self.base(operand), operand["view"])

    def period(self, operand):
        data = np.fromfile(self.input, np.uint8)
        return self.from_bytes(data, operand["dtype"], operand["place"])

    def base(self, operand):
        """The operand with its values, before its view steps."""
        period, flat = self.period(operand), self.blank(operand)
        filled, count = len(period), len(flat)
        flat[:filled] = period[:count]
        while filled < count:
            length = min(filled, count - filled)
            flat[filled : filled + length] = flat[:length]
            filled += length
        return flat.reshape(operand["shape"])

    def factors(self, operation, dtype):
        """The scale, and any bias, on the device and shaped to broadcast over the result."""
        affine, shape = operation["affine"], [1] * len(operation["to"]["shape"])
        shape[affine["dim"]] = -1
        given = (affine[name] for name in ("scale", "bias") if name in affine)
        return [self.from_list(values, dtype).reshape(shape) for values in given]

    def viewed(self, array, steps):
        for step in steps:
            if step["op"] == "slice":
                kept = slice(step["start"], step["end"], step["step"])
                array = array[(slice(None),) * step["dim"] + (kept,)]
            else:
                array = getattr(self, step["op"])(array, step["dims"])
        return array

    def describe(self, task, result):
        lines = []
        for name, array in task.outputs(result).items():
            dtype = str(array.dtype).removeprefix("torch.")
            shape = "x".join(map(str, array.shape))
            layout = "row-major" if self.is_row_major(array) else "strided"
            digest = self._digest(self.to_bytes(array))
            lines.append(f"{name} {dtype} {shape} {layout} {digest}")
        return lines

    def _digest(self, data):
        crcs = []
        for start in range(0, len(data), WINDOW_BYTES):
            window = self.to_numpy(data[start : start + WINDOW_BYTES])
            chunks = [window[at : at + DIGEST_CHUNK] for at in range(0, len(window), DIGEST_CHUNK)]
            crcs.extend((self._pool.map if len(chunks) > 1 else map)(zlib.crc32, chunks))
        return zlib.crc32(np.array(crcs, "<u4"))
