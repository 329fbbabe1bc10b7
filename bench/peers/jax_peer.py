import math

import jax
import jax.numpy as jnp
import numpy as np
from numpy_peer import NumPyPeer
from peer import Task, rearranges


class JaxPeer(NumPyPeer):
    """Arrays are immutable, so on the device "existing" is a block from JAX's own pool."""

    version = f"JAX {jax.__version__}"
    calls = {}

    def __init__(self, device, threads):
        super().__init__(threads)
        platform, _, index = device.partition(":")
        self.device = jax.devices(platform)[int(index or 0)]
        self.device_name = device
        self._upload(np.zeros(1, np.float32))  # Starts the driver.

    def _upload(self, array):
        return jax.device_put(array, self.device).block_until_ready()

    def check_copy(self, operation):
        if "pinned" in (operation["from"]["place"], operation["to"]["place"]):
            raise NotImplementedError("it makes no pinned NumPy arrays")
        if operation["to"]["place"] == "host" and operation["into"] == "existing":
            raise NotImplementedError("it cannot download into an existing array")

    def base(self, source):
        if source["place"] != "device":
            return super().base(source)
        period = self.period(source)
        count = math.prod(source["shape"])
        times = math.ceil(count / len(period))
        repeat = jax.jit(lambda array: jnp.tile(array, times)[:count].reshape(source["shape"]))
        return repeat(self._upload(period)).block_until_ready()

    def is_row_major(self, array):
        return isinstance(array, jax.Array) or super().is_row_major(array)

    def copy_from(self, base, operation):
        steps, dtype = operation["from"]["view"], np.dtype(operation["to"]["dtype"])
        factors = self.factors(operation, np.float32) if "affine" in operation else []

        @jax.jit
        def convert(array):
            array = self.viewed(array, steps)
            if factors:
                array = array.astype(np.float32) * factors[0] + sum(factors[1:])
            return jnp.copy(array.astype(dtype))

        if operation["to"]["place"] == "host":
            # An array remembers its host copy, so each download needs a new one on the device.
            return Task(lambda: np.asarray(convert(base)))
        if operation["from"]["place"] == "device":
            return Task(lambda: convert(base))
        if rearranges(operation):
            return Task(lambda: convert(self._upload(base)))
        return Task(lambda: self._upload(base))

    def synchronize(self, result):
        jax.block_until_ready(result)


create = JaxPeer
