"""How a PyTorch program reads and writes each format: NumPy's own go through NumPy."""

import json
import os

import numpy as np
import torch
from safetensors.torch import load_file, save_file

# On the CPU, reading these only maps the file.
MAPPED = ("safetensors", "shards", "pt")
SHARDS = 4


def reader(form):
    """A function of a path and a device, which gives the tensors by name."""
    return supported(READERS, form)


def writer(form):
    """A function of the tensors by name and a path, which also flushes them to the disk."""
    write = supported(WRITERS, form)

    def flushed(tensors, path):
        write(tensors, path)
        with open(path, "rb") as file:
            os.fsync(file.fileno())

    return flushed


def supported(table, form):
    if form not in table:
        raise NotImplementedError(f"it has no {form} files")
    return table[form]


def load_shards(index, device):
    with open(index) as file:
        shards = dict.fromkeys(json.load(file)["weight_map"].values())
    paths = [os.path.join(os.path.dirname(index), shard) for shard in shards]
    return {name: tensor for path in paths for name, tensor in load_file(path, device).items()}


def save_shards(tensors, index):
    names, weight_map = list(tensors), {}
    for shard in range(SHARDS):
        path, own = f"{index}.{shard}", names[shard::SHARDS]
        writer("safetensors")({name: tensors[name] for name in own}, path)
        weight_map |= dict.fromkeys(own, os.path.basename(path))
    with open(index, "w") as file:
        json.dump({"weight_map": weight_map}, file)


def from_numpy(arrays, device):
    return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}


def to_numpy(tensors):
    return {name: tensor.cpu().numpy() for name, tensor in tensors.items()}


READERS = {
    "safetensors": load_file,
    "shards": load_shards,
    "pt": lambda path, device: torch.load(path, device, weights_only=True, mmap=True),
    "npy": lambda path, device: from_numpy({"tensor": np.load(path)}, device),
    "npz": lambda path, device: from_numpy(np.load(path), device),
}

WRITERS = {
    "safetensors": save_file,
    "shards": save_shards,
    "pt": torch.save,
    "npy": lambda tensors, path: np.save(path, to_numpy(tensors)["tensor"]),
    "npz": lambda tensors, path: np.savez(path, **to_numpy(tensors)),
}
