"""Whether an edit gives the unchanged kernel's output at the tuned size, judged without the tuner.

    second_opinion.py SPACE DEVICE EDIT...      prints the edits that do

It runs plans as an application would, on ten sets of inputs, signed where the space gives no fill.
"""

import json
import sys
from pathlib import Path

import numpy as np
from small_spaces import Plan

TYPES = {"u8": np.uint8, "i32": np.int32, "i64": np.int64, "f32": np.float32, "f64": np.float64}


def evaluate(space, expressions):
    names = space.get("constants", {}) | space.get("optional", {})
    return [eval(str(space.get("let", {}).get(own, own)), {}, names) for own in expressions]


def make_arrays(space, buffers, seed):
    """Outputs start with garbage, as an application's may."""
    random, arrays = np.random.default_rng(seed), []
    for name, type_name, size in buffers:
        kind, fill = np.dtype(TYPES[type_name]), space["buffers"][name].get("fill")
        count = size // kind.itemsize
        scale = 1 if kind.kind == "f" else 100
        low, high = [(-scale, scale), (-scale, -scale / 100), (0, scale)][seed % 3]
        if fill and "normal" in fill:
            values = random.normal(*fill["normal"], count)
        else:
            values = random.uniform(*evaluate(space, fill["range"] if fill else (low, high)), count)
        arrays.append(values.astype(kind))
    return arrays


def outputs_of(path, device, edit):
    space = json.loads(Path(path).read_text())
    plan = Plan(path, *space["size"].values(), device=device, EDIT=edit)
    results = []
    for seed in range(10):
        arrays = make_arrays(space, plan.buffers(), seed)
        plan.run_host(arrays)
        results += arrays
    return results


def main(path, device, *edits):
    right = outputs_of(path, device, 0)
    for edit in edits:
        found = outputs_of(path, device, edit)
        if all(np.array_equal(a, b) for a, b in zip(found, right, strict=True)):
            print(edit, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
