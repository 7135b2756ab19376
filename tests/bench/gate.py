"""gate.py KERF [RUNS [AT_ONCE]]. How often the gate fails a 10% slowdown, and a harmless edit.

The kernel's time is a chain of multiply-adds, so 10% more of them is 10% more time."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

KERNEL = """
#ifdef __CUDACC__
#define __kernel extern "C" __global__
#define __global
#define get_global_id(axis) (blockIdx.x * blockDim.x + threadIdx.x)
#endif
__kernel void settle(__global float *y, __global const float *x, int n) {
    int i = get_global_id(0);
    float start = x[i < n ? i : 0], level = 0;
    for (int round = 0; round < %d; round++)
        level = 0.5f * level + start;
    if (%s)
        y[i] = level;
}
"""
SPACE = {
    "name": "settle",
    "source": {"cuda": "settle.cl", "opencl": "settle.cl"},
    "size": {"n": 1 << 20},
    "parameters": {"BLOCK": [256, 128]},
    "buffers": {
        "y": {"type": "f32", "shape": ["n"], "role": "out"},
        "x": {"type": "f32", "shape": ["n"], "role": "in"},
    },
    "launches": [
        {
            "kernel": "settle",
            "block": ["BLOCK"],
            "grid": ["ceil_div(n, BLOCK)"],
            "args": ["y", "x", {"i32": "n"}],
        }
    ],
}
EDITS = {"the same work": 2560, "10% more work": 2816}


def start(program, folder, *words):
    command = [program, *words, folder / "settle.json", "--db", folder / "kerf.db", "--json"]
    return subprocess.run(command, capture_output=True, text=True)


def main(program, runs=20, at_once=1):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "settle.json").write_text(json.dumps(SPACE))
        (folder / "settle.cl").write_text(KERNEL % (2560, "i < n"))
        start(program, folder, "tune").check_returncode()
        for label, rounds in EDITS.items():
            (folder / "settle.cl").write_text(KERNEL % (rounds, "n > i"))
            with ThreadPoolExecutor(int(at_once)) as pool:
                command = (start, program, folder, "bench", "--against", "previous")
                done = [own.result() for own in [pool.submit(*command) for _ in range(int(runs))]]
            results = [json.loads(own.stdout)["results"][0] for own in done]
            changes = [own["slowdown"] for own in results]
            print(
                f"{label}: failed {sum(own.returncode for own in done)} of {runs} runs; "
                f"{min(changes):+.1%} to {max(changes):+.1%} "
                f"on {results[0]['before']['time_ms']:.3g} ms, "
                f"in at most {max(own['pairs'] for own in results)} pairs; {results[0]['device']}",
                flush=True,
            )


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]), *sys.argv[2:])
