import json
import os
from functools import partial

import safetensors
import torch
from peer import Peer, Task, rearranges
from safetensors.torch import load_file, save_file


class TorchPeer(Peer):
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

    def to_bytes(self, array):
        data = array.contiguous().view(-1).view(torch.uint8)
        if data.is_cuda:
            data = torch.from_numpy(self.scratch(data.numel())).copy_(data)
        return data.numpy()

    def is_row_major(self, array):
        return array.is_contiguous()

    def permute(self, array, dims):
        return array.permute(dims)

    def transpose(self, array):
        return Task(array.t)

    def allocate(self, shape, dtype):
        dtype = getattr(torch, dtype)
        return Task(partial(torch.empty, tuple(shape), dtype=dtype, device=self.device))

    def copy(self, base, operation):
        source = self.viewed(base, operation["from"]["view"])
        origin = operation["from"]["place"]
        dtype, place = operation["to"]["dtype"], operation["to"]["place"]
        options = self._options(dtype, place)
        if operation["into"] == "existing":
            finish = self.zeros(source.shape, dtype, place).copy_
        elif place == "pinned":
            return Task(lambda: torch.empty(source.shape, **options).copy_(source))
        elif origin == place and source.is_contiguous() and source.dtype != options["dtype"]:
            return Task(partial(source.to, options["dtype"]))
        else:
            finish = partial(row_major_copy, device=options["device"], dtype=options["dtype"])
        if origin != "device" and place == "device" and rearranges(operation):
            # In one call, PyTorch would rearrange on the host, which is several times slower.
            return Task(lambda: finish(source.to(self.device)))
        return Task(partial(finish, source))

    def checkpoint(self, operation, source, target):
        form = operation["checkpoint"].get("form")
        if form == ".pt":
            call = partial(torch.load, source, map_location=self.device, weights_only=True)
            return Task(call, lambda tensors: tensors)
        load = partial(load_shards if form else load_file, source, device=self.device_name)

        def load_into_memory():
            # On the CPU, load_file only maps the file and reads nothing.
            return load() if self.on_gpu else {name: t.clone() for name, t in load().items()}

        def convert():
            dtype = getattr(torch, operation["dtype"])
            tensors = {n: row_major_copy(t.t(), self.device, dtype) for n, t in load().items()}
            save_flushed(tensors, target)

        if operation["kind"] == "load":
            return Task(load_into_memory, lambda tensors: tensors)
        if operation["kind"] == "save":
            call = partial(save_flushed, load_into_memory(), target)
        else:
            call = convert
        return Task(call, lambda _: load_file(target))

    def synchronize(self, result):
        if self.on_gpu:
            torch.cuda.synchronize(self.device)

    def empty_cache(self):
        if self.on_gpu:
            torch.cuda.empty_cache()


def row_major_copy(tensor, device, dtype):
    return tensor.to(device, dtype, copy=True, memory_format=torch.contiguous_format)


def load_shards(index, device):
    with open(index) as file:
        shards = dict.fromkeys(json.load(file)["weight_map"].values())
    paths = [os.path.join(os.path.dirname(index), shard) for shard in shards]
    return {name: tensor for path in paths for name, tensor in load_file(path, device).items()}


def save_flushed(tensors, path):
    save_file(tensors, path)
    with open(path, "rb") as file:
        os.fsync(file.fileno())


create = TorchPeer
