"""One peer's process: `serve.py PEER DEVICE THREADS`. It speaks ../protocol.ts."""

import importlib
import json
import os
import resource
import sys
import time
import traceback


class Session:
    def __init__(self, peer):
        self.peer = peer
        self.task = None
        self.result = None
        with open("/proc/self/statm") as statm:
            self.resident = int(statm.read().split()[1]) * resource.getpagesize()

    def prepare(self, assignment):
        self.task = self.result = None
        self.task = self.peer.prepare(assignment)
        return {}

    def time(self, batch):
        call, result, self.result = self.task.call, self.result, None
        self.peer.synchronize(result)
        start = time.perf_counter()
        for _ in range(batch["calls"]):
            result = None  # Freed before the next is made, so that its memory can be reused.
            result = call()
        self.peer.synchronize(result)
        seconds = time.perf_counter() - start
        self.result = result
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        return {"seconds": seconds, "addedBytes": peak - self.resident}

    def finish(self, wanted):
        outputs = self.peer.describe(self.task, self.result) if wanted["describe"] else []
        self.task = self.result = None
        self.peer.empty_cache()
        return {"outputs": outputs}

    def rest(self, _):
        """Waits out OpenMP's threads, which spin after their last work."""
        for _ in range(100):
            before = time.process_time()
            time.sleep(0.01)
            if time.process_time() - before < 0.002:
                break
        return {}


def refusal(error):
    # PyTorch says so in a RuntimeError when an operator lacks a dtype.
    if isinstance(error, NotImplementedError) or "not implemented for" in str(error):
        return {"refused": "unsupported", "reason": str(error)}
    where = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{os.path.basename(where.filename)}:{where.lineno}"
    return {"refused": "failed", "reason": f"{type(error).__name__}: {error} ({place})"}


def main(name, device, threads):
    # Whatever a library prints must not land among the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def send(answer):
        print(json.dumps(answer), file=answers, flush=True)

    try:
        peer = importlib.import_module(f"{name}_peer").create(device, int(threads))
        session = Session(peer)
    except Exception as error:
        send(refusal(error))
        return
    send({"about": [peer.version], "device": peer.device_name})
    for line in sys.stdin:
        request = json.loads(line)
        try:
            send(getattr(session, request["request"])(request))
        except Exception as error:
            send(refusal(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
