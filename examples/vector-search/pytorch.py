"""Prints PyTorch's answers and speeds for the same search, as JSON.

python3 pytorch.py EMBEDDINGS.safetensors WORK.safetensors CHECKED SECONDS
"""

import json
import sys
import time

import torch
from safetensors.torch import load_file

TOP = 10

embeddings_path, work_path, checked, seconds = sys.argv[1:]
work = load_file(work_path)
(stored,) = load_file(embeddings_path, device="cuda").values()
vectors = torch.cat([stored.half(), work["added"].cuda()])
queries = work["queries"].float()


def exact_ids(batch):
    """In float64, because scores that are rounded to float16 often tie."""
    batch = batch.cuda().double()
    scores = torch.cat([batch @ part.double().T for part in vectors.split(65536)], dim=1)
    return scores.topk(TOP).indices.tolist()


def search(batch):
    scores, ids = (batch.cuda().half() @ vectors.T).topk(TOP)
    return ids.cpu(), scores.cpu()


def queries_per_second(batch):
    search(batch)
    start, answered = time.perf_counter(), 0
    while time.perf_counter() - start < float(seconds):
        search(batch)
        answered += len(batch)
    return answered / (time.perf_counter() - start)


rates = {size: queries_per_second(queries[:size]) for size in (1, 64, 256, len(queries))}
ids = exact_ids(queries[: int(checked)])
print(json.dumps({"version": torch.__version__, "ids": ids, "rates": rates}))
