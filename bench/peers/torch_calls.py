"""PyTorch's counterparts of ../ours/calls.ts. Each takes a tensor and gives its Task."""

from functools import partial

import torch
from peer import FILL_VALUE, Task, unchecked


def like(x):
    return {"dtype": x.dtype, "device": x.device}


def append_rows(x):
    """`resize_` keeps no spare room, so a program doubles the capacity by itself."""
    rows, width = x.shape
    grown = torch.empty(1, width, **like(x))
    for row in range(rows):
        if row == len(grown):
            grown.resize_(2 * row, width)
        grown[row] = x[row]
    return grown[:rows]


def on_gpu(recipe):
    def checked(x):
        if not x.is_cuda:
            raise NotImplementedError("it has this only for GPUs")
        return unchecked(recipe(x))

    return checked


def entering(make, argument):
    def call():
        with make(argument):
            pass

    return call


def record_and_wait(_):
    event, stream = torch.cuda.Event(), torch.cuda.Stream()

    def call():
        event.record(stream)
        event.synchronize()

    return call


CALLS = {
    "empty": lambda x: unchecked(partial(torch.empty, tuple(x.shape), **like(x))),
    "zeros": lambda x: Task(partial(torch.zeros, tuple(x.shape), **like(x))),
    "full": lambda x: Task(partial(torch.full, tuple(x.shape), FILL_VALUE, **like(x))),
    "tensor from arrays": lambda x: Task(partial(torch.tensor, x.tolist(), **like(x))),
    "tensor from a typed array": lambda x: Task(partial(torch.tensor, x.cpu().numpy(), **like(x))),
    "fromBuffer": lambda x: Task(partial(torch.from_numpy, x.numpy())),
    "transpose": lambda x: Task(x.t),
    "permute": lambda x: Task(partial(x.permute, 1, 0)),
    "slice": lambda x: Task(lambda: x[:, 1:7:2]),
    "select": lambda x: Task(partial(x.select, 0, 1)),
    "narrow": lambda x: Task(partial(x.narrow, 0, 1, 4)),
    "expand": lambda x: Task(partial(x.expand, 2, 8, 8)),
    "squeeze": lambda x: Task(x.squeeze),
    "unsqueeze": lambda x: Task(partial(x.unsqueeze, 0)),
    "view": lambda x: Task(partial(x.view, -1)),
    "asStrided": lambda x: Task(partial(x.as_strided, (4, 4), (16, 2))),
    "bitcast": lambda x: Task(partial(x.view, torch.uint8)),
    "clone": lambda x: Task(x.clone),
    "contiguous": lambda x: Task(x.contiguous),
    "reshape": lambda x: Task(partial(x.reshape, -1)),
    "retain": lambda x: Task(x.detach),
    "fill": lambda x: Task(partial(x.fill_, FILL_VALUE)),
    "resize": lambda x: Task(partial(append_rows, x)),
    "toArray": lambda x: unchecked(x.tolist),
    "toTypedArray": lambda x: unchecked(lambda: x.to("cpu", copy=True).numpy()),
    "toBytes": lambda x: unchecked(lambda: x.cpu().numpy().tobytes()),
    "item": lambda x: unchecked(x.item),
    "data": lambda x: unchecked(x.numpy),
    "DLPack and back": lambda x: Task(lambda: torch.from_dlpack(torch.to_dlpack(x))),
    "withDevice": on_gpu(lambda x: entering(torch.cuda.device, x.device)),
    "withStream": on_gpu(lambda x: entering(torch.cuda.stream, torch.cuda.Stream())),
    "event": on_gpu(record_and_wait),
    "synchronize": on_gpu(lambda x: partial(torch.cuda.synchronize, x.device)),
    "memoryStats": on_gpu(lambda x: partial(torch.cuda.memory_stats, x.device)),
}
