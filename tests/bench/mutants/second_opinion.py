"""Whether an edit gives the unchanged kernel's output at the tuned size, judged without the tuner.

    second_opinion.py LIBKERF SPACE DEVICE EDIT...      prints the edits that do

It runs plans as an application would, on ten sets of inputs, signed where the space gives no fill.
"""

import ctypes as c
import itertools
import json
import sys
from pathlib import Path

import numpy as np

TYPES = {"u8": np.uint8, "i32": np.int32, "i64": np.int64, "f32": np.float32, "f64": np.float64}


class Setting(c.Structure):
    _fields_ = [("name", c.c_char_p), ("number", c.c_double), ("text", c.c_char_p)]


class Request(c.Structure):
    _fields_ = [
        ("space", c.c_char_p),
        ("size", c.c_int64 * 8),
        ("settings", c.POINTER(Setting)),
        ("setting_count", c.c_size_t),
        ("device", c.c_char_p),
        ("rest", c.c_void_p * 12),
    ]


def buffers_of(library, plan):
    """Each one's name, type and number of elements."""
    for index in map(c.c_size_t, itertools.count()):
        name = library.kerf_plan_buffer_name(plan, index)
        if not name:
            return
        kind = np.dtype(TYPES[library.kerf_plan_buffer_type(plan, index).decode()])
        yield name.decode(), kind, library.kerf_plan_buffer_bytes(plan, index) // kind.itemsize


def evaluate(space, expressions):
    names = space.get("constants", {}) | space.get("optional", {})
    return [eval(str(space.get("let", {}).get(own, own)), {}, names) for own in expressions]


def make_arrays(space, buffers, seed):
    """Outputs start with garbage, as an application's may."""
    random, arrays = np.random.default_rng(seed), []
    for name, kind, count in buffers:
        fill = space["buffers"][name].get("fill")
        scale = 1 if kind.kind == "f" else 100
        low, high = [(-scale, scale), (-scale, -scale / 100), (0, scale)][seed % 3]
        if fill and "normal" in fill:
            values = random.normal(*fill["normal"], count)
        else:
            values = random.uniform(*evaluate(space, fill["range"] if fill else (low, high)), count)
        arrays.append(values.astype(kind))
    return arrays


def require_ok(failed, err):
    assert not failed, err.raw[4:].rstrip(b"\0").decode()


def outputs_of(library, path, device, edit):
    space = json.loads(Path(path).read_text())
    plan, err = c.c_void_p(), c.create_string_buffer(1024)
    request = Request(
        path.encode(), tuple(space["size"].values()), c.pointer(Setting(b"EDIT", edit)), 1
    )
    request.device = device.encode()
    require_ok(library.kerf_plan_create(None, c.byref(request), c.byref(plan), err), err)
    results = []
    for seed in range(10):
        arrays = make_arrays(space, buffers_of(library, plan), seed)
        pointers = (c.c_void_p * len(arrays))(*(array.ctypes.data for array in arrays))
        require_ok(library.kerf_plan_run_host(plan, pointers, c.c_size_t(len(arrays)), err), err)
        results += arrays
    library.kerf_plan_destroy(plan)
    return results


def main(library_path, path, device, *edits):
    library = c.CDLL(library_path)
    library.kerf_plan_buffer_name.restype = library.kerf_plan_buffer_type.restype = c.c_char_p
    library.kerf_plan_buffer_bytes.restype = c.c_size_t
    right = outputs_of(library, path, device, 0)
    for edit in edits:
        found = outputs_of(library, path, device, int(edit))
        if all(np.array_equal(a, b) for a, b in zip(found, right, strict=True)):
            print(edit, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
