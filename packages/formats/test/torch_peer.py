"""PyTorch's side of pytorch-python.test.ts. Reads ours.pt in a folder, and writes files beside it."""

import argparse
import hashlib
import json
import sys
import zipfile
from pathlib import Path, PurePosixPath

import numpy
import torch


def digests(value, path=()):
    if isinstance(value, numpy.ndarray):
        value = torch.from_numpy(value.astype(value.dtype.newbyteorder("=")))
    if isinstance(value, torch.Tensor):
        plain = value.detach().resolve_conj().resolve_neg()
        packed = plain.clone(memory_format=torch.contiguous_format).flatten()
        data = bytes(packed.untyped_storage().tolist())
        dtype = str(value.dtype).removeprefix("torch.")
        digest = hashlib.sha256(data).hexdigest()
        return {".".join(path): {"dtype": dtype, "shape": list(value.shape), "sha256": digest}}
    if isinstance(value, (list, tuple)):
        value = dict(enumerate(value))
    children = value.items() if isinstance(value, dict) else []
    return {k: v for key, child in children for k, v in digests(child, (*path, str(key))).items()}


def training_state(protocol=2):
    torch.manual_seed(1)
    model = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.BatchNorm1d(3))
    optimizer = torch.optim.Adam(model.parameters())
    model(torch.randn(4, 3)).sum().backward()
    optimizer.step()
    waves = torch.randn(3, 2, dtype=torch.complex64)
    tagged = torch.arange(3)
    tagged.note = "an attribute"
    args = argparse.Namespace(lr=0.5, path="a\udc80")
    return {
        "model": model.state_dict(),
        "optimizer": optimizer.state_dict(),
        "parameter": model[0].weight,
        "tagged": tagged,
        "signs": [waves, waves.conj(), waves.t().conj()[1], (2 * waves).conj().imag],
        "negated": torch._neg_view(torch.arange(-2, 3)),
        "arrays": [numpy.random.RandomState(1).get_state(), numpy.arange(6.0).reshape(2, 3).T],
        "big_endian": numpy.arange(3, dtype=">i4"),
        "notes": {
            "loss": numpy.float32(0.25),
            "done": numpy.bool_(True),
            "args": args if protocol > 1 else vars(args),
            "count": 2**40,
            "folder": PurePosixPath("/runs/1"),
            "version": torch.torch_version.TorchVersion("2.1.0") if protocol > 1 else "2.1.0",
        },
    }


folder = Path(sys.argv[1])
ours = torch.load(folder / "ours.pt", weights_only=True)
mapped = torch.load(folder / "ours.pt", weights_only=True, mmap=True)
torch.save(ours, folder / "again.pt")

for protocol in range(1, 6):
    for kind in ["zip", "legacy"]:
        options = {"pickle_protocol": protocol, "_use_new_zipfile_serialization": kind == "zip"}
        torch.save(training_state(protocol), folder / f"state-{kind}-{protocol}.pt", **options)
with zipfile.ZipFile(folder / "state-zip-2.pt") as stored:
    with zipfile.ZipFile(folder / "state-deflated.pt", "w", zipfile.ZIP_DEFLATED) as deflated:
        for name in stored.namelist():
            deflated.writestr(name, stored.read(name))

with open(folder / "frames", "wb", buffering=0) as frames:
    for name, save_size in [("float32", True), ("int16", False), ("empty", True)]:
        tensor = ours["tensors"][name]
        tensor.untyped_storage()._write_file(frames, True, save_size, tensor.element_size())

report = {
    "ours": digests(ours),
    "mapped": digests(mapped),
    "damaged": zipfile.ZipFile(folder / "ours.pt").testzip(),
    "notes": ascii(ours["notes"]),
    "storages": len({view.untyped_storage().data_ptr() for view in ours["tied"]}),
    "state": digests(training_state()),
}
print(json.dumps(report))
