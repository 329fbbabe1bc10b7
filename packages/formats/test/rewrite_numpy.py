"""Reads a .npy and a .npz with the real NumPy, writes the arrays again, and prints what it saw."""

import hashlib
import json
import sys

import numpy as np

single, archive, target = sys.argv[1:]
arrays = {"single": np.load(single), **np.load(archive)}
awkward = {name: a.astype(a.dtype.newbyteorder(">"), order="F") for name, a in arrays.items()}
np.savez_compressed(target, **awkward)
digests = {
    name: {"dtype": a.dtype.name, "shape": a.shape, "sha256": hashlib.sha256(a.tobytes()).hexdigest()}
    for name, a in arrays.items()
}
json.dump(digests, sys.stdout)
