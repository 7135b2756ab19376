"""Kernel Tuner on a space's one launch, with its default options and cold caches.

Its clock starts at its first trial: imports, the context and listing the space are free."""

import fcntl
import os
import random
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import kernel_tuner
import numpy as np
from kernel_tuner.accuracy import Tunable
from kernel_tuner.observers import BenchmarkObserver
from kernel_tuner.strategies import genetic_algorithm
from kernel_tuner.util import TuningBudget
from narrowed import Space
from session import caches_in, start_apart

VERSION = kernel_tuner.__version__
TYPES = {"f32": np.float32, "i32": np.int32, "u32": np.uint32}
# As kerf compiles. The standard is NVRTC's own default, which Kernel Tuner would lower.
COMPILER_OPTIONS = ["--std=c++17", "-default-device", "-minimal"]


@dataclass
class Job:
    """Measures `configs`, or else runs the genetic algorithm for `seconds`."""

    space: Space
    folder: Path
    backend: str
    configs: list = None
    seconds: float = None
    seed: int = 0


@dataclass
class Outcome:
    winner: dict
    trials: int
    seconds: float
    waited_s: float
    failures: int
    configurations: int


class Referee(BenchmarkObserver):
    """The job's strategy, and an observer that holds a lock while the job times a kernel. Time
    spent waiting for the lock is not counted."""

    def __init__(self, job, lock):
        self.job = job
        self.lock = lock
        self.waited_s = 0

    def tune(self, searchspace, runner, options):
        self.configurations = searchspace.size
        self.budget = options["budget"] = TuningBudget(self.job.seconds, searchspace.size)
        if self.job.configs:
            listed = [[config[name] for name in options.tune_params] for config in self.job.configs]
            results = runner.run(listed, options)
        else:
            results = genetic_algorithm.tune(searchspace, runner, options)
        self.seconds = self.budget.get_time_spent().total_seconds()
        return results

    def register_configuration(self, params):
        start = time.monotonic()
        fcntl.flock(self.lock, fcntl.LOCK_EX)
        waited_s = time.monotonic() - start
        self.waited_s += waited_s
        self.budget.add_time(seconds=-waited_s)

    def get_results(self):
        fcntl.flock(self.lock, fcntl.LOCK_UN)
        return {}


class LargeSharedMemory(BenchmarkObserver):
    """Opts a kernel in to more than 48 KB of shared memory, which Kernel Tuner does not do."""

    def register_configuration(self, params):
        size = self.dev.smem_size
        if size and hasattr(self.dev.func, "max_dynamic_shared_size_bytes"):
            self.dev.func.max_dynamic_shared_size_bytes = size
        elif size:
            from cuda.bindings import driver

            most = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            driver.cuFuncSetAttribute(self.dev.func, most, size)

    def get_results(self):
        return {}


def make_argument(space, argument):
    if isinstance(argument, str):
        buffer = space.spec["buffers"][argument]
        shape = [space.function(length)({}) for length in buffer["shape"]]
        element = space.spec["constants"].get(buffer["type"], buffer["type"])
        return np.random.random(shape).astype(TYPES[element])
    ((kind, expression),) = argument.items()
    if values := space.spec["parameters"].get(expression):
        return Tunable(expression, {value: TYPES[kind](value) for value in values})
    return TYPES[kind](space.function(expression)({}))


def describe_kernel(space):
    """The arguments of tune_kernel() that say what to compile and how to launch it."""
    spec = space.spec
    launch, source = spec["launches"][0], Path(spec["source"]["cuda"])
    grid = [space.function(blocks) for blocks in launch["grid"]]
    macros = {name: name for name in [*spec["constants"], *spec["parameters"]]}
    restrictions = [space.python(constraint) for constraint in spec["constraints"]]
    return {
        "kernel_name": launch["kernel"],
        "kernel_source": source.read_text(),
        "compiler_options": [*COMPILER_OPTIONS, f"-I{source.parent}"],
        "defines": {k: space.function(v) for k, v in (macros | launch.get("defines", {})).items()},
        "arguments": [make_argument(space, argument) for argument in launch["args"]],
        "tune_params": spec["parameters"],
        "restrictions": restrictions,
        "smem_args": {"size": space.function(launch.get("shared", 0))},
        "block_size_names": list(launch["block"]),
        "problem_size": lambda config: [blocks(config) for blocks in grid],
        **{f"grid_div_{axis}": [] for axis in "xyz"},
    }


def run_job(job, cores):
    os.sched_setaffinity(0, cores)
    os.environ.update(caches_in(job.folder))
    os.chdir(job.folder)
    random.seed(job.seed)
    np.random.seed(job.seed)
    # Its check of the arguments cannot see through the templates' macros.
    warnings.filterwarnings("ignore", "Kernel .* and host argument|Argument at position")
    with job.folder.with_name("peer.lock").open("w") as lock:
        referee = Referee(job, lock)
        results, summary = kernel_tuner.tune_kernel(
            **describe_kernel(job.space),
            lang=job.backend,
            strategy=referee,
            observers=[LargeSharedMemory(), referee],
            quiet=True,
        )
    names, best = job.space.spec["parameters"], summary["best_config"]
    return Outcome(
        winner={name: np.asarray(best[name]).item() for name in names},
        trials=len({tuple(result[name] for name in names) for result in results}),
        failures=sum("__error__" in result for result in results),
        seconds=referee.seconds,
        waited_s=referee.waited_s,
        configurations=referee.configurations,
    )


def share_cores(count):
    """At most `count` sets of processors, of which no two share a physical core."""
    allowed, cores = os.sched_getaffinity(0), {}
    for cpu in sorted(allowed):
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        cores.setdefault(siblings.read_text(), []).append(cpu)
    cores = list(cores.values())
    each = max(1, len(cores) // count)
    return [sum(cores[at : at + each], []) for at in range(0, len(cores), each)][:count]


def run_jobs(jobs, side_by_side):
    """Their outcomes, in order. Each has a fresh process."""
    places, outcomes = share_cores(len(jobs) if side_by_side else 1), []
    for first in range(0, len(jobs), len(places)):
        batch = zip(jobs[first:], places, strict=False)
        waits = [start_apart(run_job, job, cores) for job, cores in batch]
        outcomes += [wait() for wait in waits]
    return outcomes
