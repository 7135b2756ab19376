"""Times configurations side by side, as libkerf's plans, with a timer that is neither tuner's."""

import os
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

from session import ROOT, caches_in, start_apart

ROUNDS = 61
HELD_CYCLES = 500_000


class Entry(NamedTuple):
    """What a build of libkerf plans for these settings."""

    build: Path
    db: Path
    space: str
    settings: dict
    end_to_end: bool = False


def retime(session, heats):
    """For each heat, a tuple of a space, a size and configurations: the configurations' median
    times in ms, under the keys "cold" and "warm" for the state of the L2 cache."""
    # With every parameter pinned and no database, a plan can only run that configuration.
    where = session.build, session.warm_cache / "none.db"
    entered = [
        (space.spec, [Entry(*where, str(space.path), size | config) for config in configs])
        for space, size, configs in heats
    ]
    return retime_entries(session, entered, ("cold", "warm"))


def retime_entries(session, heats, states):
    """The same for tuples of a space's document and entries."""
    import torch  # noqa: F401  (once, and not in each child)

    return start_apart(time_heats, session.warm_cache, heats, states)()


def passed_types(spec):
    constants = spec.get("constants", {}) | spec.get("optional", {})
    passed = [own for own in spec["buffers"].values() if own["role"] in ("in", "out", "inout")]
    return [constants.get(own["type"], own["type"]) for own in passed]


def time_heats(cache, heats, states):
    import torch

    sys.path.append(str(ROOT / "tests" / "bench" / "peers"))
    from libkerf import Plan

    os.environ.update(caches_in(cache))
    filler = torch.zeros(torch.cuda.get_device_properties(0).L2_cache_size // 2, device="cuda")
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))

    def make_buffer(kind, byte_count):
        if floats := {"f32": torch.float32, "f64": torch.float64}.get(kind):
            return torch.rand(byte_count // floats.itemsize, dtype=floats, device="cuda")
        return torch.randint(256, (byte_count,), dtype=torch.uint8, device="cuda")

    def sample(plan, buffers, state):
        if not buffers[0].is_cuda:
            began = time.perf_counter()
            plan.run_host(*buffers)
            return 1e3 * (time.perf_counter() - began)
        torch.cuda._sleep(HELD_CYCLES)  # keeps the host's delays out of the time
        filler.sum() if state == "cold" else plan.run(*buffers)
        start.record()
        plan.run(*buffers)
        stop.record()
        stop.synchronize()
        return start.elapsed_time(stop)

    def time_heat(spec, entries):
        plans = [Plan(build / "libkerf.so", *rest, exact=False) for build, *rest in entries]
        types = passed_types(spec)
        buffers = [make_buffer(kind, plans[0].buffer_bytes(i)) for i, kind in enumerate(types)]
        if entries[0].end_to_end:
            buffers = [own.cpu().pin_memory() for own in buffers]
        times = {}
        for state in states:
            rounds = [[sample(plan, buffers, state) for plan in plans] for _ in range(ROUNDS)]
            times[state] = [median(samples) for samples in zip(*rounds, strict=True)]
        return times

    return [time_heat(*heat) for heat in heats]
