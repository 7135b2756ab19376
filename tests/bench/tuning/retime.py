"""Times configurations side by side, as libkerf's plans, with a timer that is neither tuner's."""

import os
import sys
from statistics import median

from session import ROOT, caches_in, start_apart

ROUNDS = 61
HELD_CYCLES = 500_000


def retime(session, heats):
    """For each heat, a tuple of a space, a size and configurations: the configurations' median
    times in ms, under the keys "cold" and "warm" for the state of the L2 cache."""
    import torch  # noqa: F401  (once, and not in each child)

    return start_apart(time_heats, session.build, session.warm_cache, heats)()


def time_heats(build, cache, heats):
    import torch

    sys.path.append(str(ROOT / "tests" / "bench" / "peers"))
    from libkerf import Plan

    os.environ.update(caches_in(cache))
    filler = torch.zeros(torch.cuda.get_device_properties(0).L2_cache_size // 2, device="cuda")
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))

    def make_buffer(kind, byte_count):
        if kind == "f32":
            return torch.rand(byte_count // 4, device="cuda")
        return torch.randint(256, (byte_count,), dtype=torch.uint8, device="cuda")

    def sample(plan, buffers, state):
        torch.cuda._sleep(HELD_CYCLES)  # keeps the host's delays out of the time
        filler.sum() if state == "cold" else plan.run(*buffers)
        start.record()
        plan.run(*buffers)
        stop.record()
        stop.synchronize()
        return start.elapsed_time(stop)

    def time_heat(space, size, configs):
        # With every parameter pinned and no database, a plan can only run that configuration.
        plans = [
            Plan(build / "libkerf.so", cache / "none.db", str(space.path), size | c, exact=False)
            for c in configs
        ]
        passed = [b for b in space.spec["buffers"].values() if b["role"] in ("in", "out")]
        buffers = [make_buffer(b["type"], plans[0].buffer_bytes(i)) for i, b in enumerate(passed)]
        times = {}
        for state in ("cold", "warm"):
            rounds = [[sample(plan, buffers, state) for plan in plans] for _ in range(ROUNDS)]
            times[state] = [median(samples) for samples in zip(*rounds, strict=True)]
        return times

    return [time_heat(*heat) for heat in heats]
