from contextlib import nullcontext
from functools import cached_property, partial

import safetensors
import torch
from peer import WINDOW_BYTES, Peer, Task, rearranges
from torch_calls import CALLS
from torch_files import MAPPED, reader, writer


class TorchPeer(Peer):
    calls = CALLS

    def __init__(self, device, threads):
        super().__init__(threads)
        torch.set_num_threads(threads)
        self.device = torch.device(device)
        self.device_name = device
        self.on_gpu = self.device.type == "cuda"
        self.version = f"PyTorch {torch.__version__}, safetensors {safetensors.__version__}"
        if self.on_gpu:
            torch.cuda.set_device(self.device)
        torch.empty(1, device=self.device)  # Starts the driver.

    def _device_of(self, place):
        return self.device if place == "device" else torch.device("cpu")

    def _options(self, dtype, place):
        return {
            "dtype": getattr(torch, dtype),
            "device": self._device_of(place),
            "pin_memory": place == "pinned" and self.on_gpu,
        }

    def zeros(self, shape, dtype, place):
        return torch.zeros(shape, **self._options(dtype, place))

    def from_bytes(self, data, dtype, place):
        return torch.from_numpy(data).view(getattr(torch, dtype)).to(self._device_of(place))

    def from_list(self, values, dtype):
        return torch.tensor(values, **self._options(dtype, "device"))

    def to_bytes(self, array):
        return array.contiguous().view(-1).view(torch.uint8)

    def to_numpy(self, data):
        return (self._window[: len(data)].copy_(data) if data.is_cuda else data).numpy()

    @cached_property
    def _window(self):
        return torch.empty(WINDOW_BYTES, dtype=torch.uint8, pin_memory=True)

    def is_row_major(self, array):
        return array.is_contiguous()

    def permute(self, array, dims):
        return array.permute(dims)

    def flip(self, array, dims):
        """It has no view for this, so `copy` flips inside the call."""
        return array

    def copy(self, operation):
        source = self.source(operation["from"])
        origin, steps = operation["from"]["place"], operation["from"]["view"]
        dtype, place = operation["to"]["dtype"], operation["to"]["place"]
        options = self._options(dtype, place)
        if operation["into"] == "existing":
            finish = self.destination(operation["to"]).copy_
        elif origin == place and source.is_contiguous() and source.dtype != options["dtype"]:
            return Task(partial(source.to, options["dtype"]))
        else:
            finish = partial(row_major_copy, device=options["device"], dtype=options["dtype"])
        if "affine" in operation:
            finish = self._then_scaled(finish, operation)
        if steps and steps[-1]["op"] == "flip":
            return Task(lambda: finish(source.flip(steps[-1]["dims"])))
        if origin != "device" and place == "device" and rearranges(operation):
            # In one call, PyTorch would rearrange on the host, which is several times slower.
            return Task(lambda: finish(source.to(self.device)))
        return Task(partial(finish, source))

    def _then_scaled(self, convert, operation):
        scale, *bias = self.factors(operation, operation["to"]["dtype"])

        def finish(source):
            result = convert(source)
            return torch.addcmul(*bias, result, scale, out=result) if bias else result.mul_(scale)

        return finish

    def batch(self, operation):
        sources = [row.clone() for row in self.source(operation["from"])]
        name, device = operation["name"], self._device_of(operation["to"])
        if name in ("cat", "stack"):
            join = partial(getattr(torch, name), sources, operation["dim"])
            return Task(lambda: join().to(device))
        if name == "moveAll":
            return Task(lambda: [source.to(device, copy=True) for source in sources], numbered)
        results = [torch.zeros_like(source, device=device) for source in sources]
        return Task(partial(torch._foreach_copy_, results, sources), lambda _: numbered(results))

    def duplex(self, operation):
        host, device = operation["from"], {**operation["from"], "place": "device"}
        ends = {"up": self.destination(device), "down": self.destination(host)}
        sources = {"up": self.source(host), "down": self.source(device)}
        streams = {way: torch.cuda.Stream() if self.on_gpu else None for way in ends}

        def run(way):
            with torch.cuda.stream(streams[way]) if self.on_gpu else nullcontext():
                ends[way].copy_(sources[way])

        # A copy from ordinary memory holds its thread, so each direction has one.
        each = self._pool.map if operation["together"] else map
        return Task(lambda: list(each(run, ends)), lambda _: ends)

    def _reader(self, operation):
        read = partial(reader(operation["checkpoint"]["format"]), self.input, self.device_name)
        if self.on_gpu or operation["checkpoint"]["format"] not in MAPPED:
            return read
        return lambda: {name: tensor.clone() for name, tensor in read().items()}

    def _saving(self, operation, tensors_of):
        form, path = operation["checkpoint"]["format"], self.output
        write = writer(form)
        return Task(lambda: write(tensors_of(), path), lambda _: reader(form)(path, "cpu"))

    def load(self, operation):
        return Task(self._reader(operation), lambda tensors: tensors)

    def slices(self, _):
        def call():
            with safetensors.safe_open(self.input, "pt", self.device_name) as file:
                parts = {name: file.get_slice(name) for name in file.keys()}
                halves = {name: part[: part.get_shape()[0] // 2] for name, part in parts.items()}
            return halves if self.on_gpu else {name: half.clone() for name, half in halves.items()}

        return Task(call, lambda tensors: tensors)

    def save(self, operation):
        tensors = self._reader(operation)()
        return self._saving(operation, lambda: tensors)

    def convert(self, operation):
        def converted():
            tensors = reader("safetensors")(self.input, self.device_name)
            change = partial(row_major_copy, device=self.device, dtype=torch.bfloat16)
            return {name: change(tensor.t()) for name, tensor in tensors.items()}

        return self._saving(operation, converted)

    def synchronize(self, result):
        if self.on_gpu:
            torch.cuda.synchronize(self.device)

    def empty_cache(self):
        if self.on_gpu:
            torch.cuda.empty_cache()


def numbered(tensors):
    return dict(enumerate(tensors))


def row_major_copy(tensor, device, dtype):
    return tensor.to(device, dtype, copy=True, memory_format=torch.contiguous_format)


create = TorchPeer
