"""Tunes the built-ins, and times the winners beside NPP, CUB, cuDNN and the device's limits.

Times are medians, by device events with a cold L2 and the stream held while work is queued; host to
host, by the host's clock. Exits with 1 if a workload could not be measured."""

import argparse
import multiprocessing
import sys
import tempfile
import traceback
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from importlib.util import find_spec
from pathlib import Path

from bench import Bench
from figures import Figure, Retiming, describe_retimings, format_table
from workloads import WORKLOADS


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", help=f"default: {' '.join(WORKLOADS)}")
    add("--build", type=Path, default="build", help="the folder of kerf and libkerf.so")
    add("--db", type=Path, help="default: a fresh database")
    add("--image", type=Path, help="default: scikit-image's photograph of an astronaut")
    add("--seconds", type=float, default=30, help="tuning for each size; 0: use what is stored")
    add("--odd-seconds", type=float, help="the same for an odd width; default: a third of that")
    add("--suite-seconds", type=float, help="the same for all of conv2d; default: six times that")
    add("--layers", action="store_true", help="show each layer of conv2d")
    add("--batches", type=int, nargs="+", default=[1, 8], help="for the networks")
    add("--every", type=int, default=1, help="take only every Nth of the networks' layers")
    options = parser.parse_args()
    options.build = options.build.resolve()
    options.workloads = options.workloads or list(WORKLOADS)
    if options.odd_seconds is None:
        options.odd_seconds = options.seconds / 3
    if options.suite_seconds is None:
        options.suite_seconds = options.seconds * 6
    if unknown := set(options.workloads) - set(WORKLOADS):
        parser.error(f"no workload {unknown.pop()}; choose from {', '.join(WORKLOADS)}")
    if not (options.build / "libkerf.so").exists():
        parser.error(f"no libkerf.so in {options.build}; run make first")
    if not options.image and {"gaussian", "bilateral"} & set(options.workloads):
        if not (skimage := find_spec("skimage")):
            parser.error("no photograph; give --image, or install scikit-image")
        options.image = Path(skimage.origin).with_name("data") / "astronaut.png"
    return options


def measure(name, options, folder):
    """The device's name, the rows, and the failure that cut them short, if any."""
    device, rows = None, []
    try:
        bench = Bench(options, folder)
        device = bench.device
        for row in WORKLOADS[name](bench):
            rows.append(row)
    except Exception as error:
        traceback.print_exc()
        return device, rows, str(error).partition("\n")[0] or repr(error)
    return device, rows, None


def measure_apart(*args):
    """In a process of its own, since a fault ends a process's use of CUDA."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        try:
            return pool.submit(measure, *args).result()
        except BrokenExecutor:
            return None, [], "its process died"


def main():
    options = parse_options()
    devices, rows, failures = set(), [], []
    with tempfile.TemporaryDirectory() as folder:
        for name in options.workloads:
            device, new_rows, failure = measure_apart(name, options, Path(folder))
            devices.add(device)
            rows += new_rows
            failures += [f"{name} FAILED: {failure}"] if failure else []
            # Also as they come, so that a run that is cut short has something to show.
            print(format_table(r for r in new_rows if isinstance(r, Figure)), file=sys.stderr)
    print("", *filter(None, devices), sep="\n")
    print(format_table(row for row in rows if isinstance(row, Figure)))
    print(
        describe_retimings([row for row in rows if isinstance(row, Retiming)]), *failures, sep="\n"
    )
    return bool(failures)


sys.exit(main())
