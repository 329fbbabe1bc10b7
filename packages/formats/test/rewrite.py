"""Reads a file with the real safetensors, writes it again, and prints what it saw as JSON."""

import hashlib
import json
import sys

import torch
from safetensors import safe_open
from safetensors.torch import save_file


def digest(tensor):
    data = bytes(tensor.reshape(-1).view(torch.uint8).tolist())
    return {
        "dtype": str(tensor.dtype).removeprefix("torch."),
        "shape": list(tensor.shape),
        "sha256": hashlib.sha256(data).hexdigest(),
    }


source, target = sys.argv[1:]
with safe_open(source, framework="pt") as file:
    metadata = file.metadata()
    tensors = {name: file.get_tensor(name).clone() for name in file.keys()}
save_file(tensors, target, metadata)
digests = {name: digest(tensor) for name, tensor in tensors.items()}
json.dump({"metadata": metadata, "tensors": digests}, sys.stdout)
