"""No output replaces a database, a space, or a file that a space reads."""

import json
import os
import shutil

import numpy as np
import pytest
from harness import CASES, Kerf

SPACE = {
    "name": "copy",
    "source": {"opencl": "src/copy.txt"},
    "size": {"n": 16},
    "parameters": {"B": [4]},
    "buffers": {
        "x": {"type": "f32", "shape": ["n"], "role": "in", "fill": {"file": "x.bin"}},
        "y": {"type": "f32", "shape": ["n"], "role": "out"},
    },
    "launches": [
        {"kernel": "copy", "block": ["B"], "grid": ["ceil_div(n, B)"], "args": ["x", "y"]}
    ],
}
SOURCE = """#include "scale.h"
__kernel void copy(__global const float *x, __global float *y) {
    y[get_global_id(0)] = SCALE * x[get_global_id(0)];
}
"""


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    kerf = Kerf(folder, tmp_path_factory.mktemp("cache"))
    project = folder / "project"
    (project / "src").mkdir(parents=True)
    (project / "copy.json").write_text(json.dumps(SPACE))
    (project / "src/copy.txt").write_text(SOURCE)
    (project / "src/scale.h").write_text("#define SCALE 2\n")
    np.ones(16, np.float32).tofile(project / "x.bin")
    kerf.tune("project/copy.json", "--device", "opencl")

    shutil.copy(kerf.db, folder / "app.csv")
    shutil.copy(CASES / "t1/ktt.json", folder)
    (folder / "half edited.json").write_text("\ufeff" + json.dumps(SPACE)[:-9])
    (folder / "other.h").write_text("__device__ int f() { return 1; }\n")
    (folder / "other.CU").write_text("// to do\n")
    np.save(folder / "weights.npy", np.ones(3))
    (folder / "soft.csv").symlink_to("project/src/scale.h")
    os.link(project / "copy.json", folder / "hard.json")
    return kerf


@pytest.mark.parametrize(
    "victim",
    [
        *("app.csv", "ktt.json", "half edited.json", "other.h", "other.CU", "weights.npy"),
        *("soft.csv", "hard.json", "project/src/copy.txt", "project/src/scale.h", "project/x.bin"),
    ],
)
def test_what_is_not_an_export_is_spared(tuned, victim):
    before = (tuned.folder / victim).read_bytes()
    for command in [("export",), ("export", "copy"), ("report", "project/copy.json")]:
        assert "name another file" in tuned(*command, "-o", victim, status=2).stderr
    assert (tuned.folder / victim).read_bytes() == before


@pytest.mark.parametrize(
    "name, path",
    [
        ("header", "tuned.cuh"),
        ("header", "scale.h"),
        ("json", "a.json"),
        ("kernel-tuner", "b.json"),
    ],
)
def test_an_earlier_export_is_replaced(tuned, name, path):
    tuned("export", "copy", "--format", name, "-o", path)
    first = (tuned.folder / path).read_text()
    (tuned.folder / path).write_text(first + "\n")
    tuned("export", "copy", "--format", name, "-o", path)
    assert (tuned.folder / path).read_text() == first


def test_a_filtered_image_spares_a_database(tuned):
    (tuned.folder / "in.pgm").write_bytes(b"P5 1 1 255 a")
    shutil.copy(tuned.db, tuned.folder / "out.bin")
    assert "database" in tuned("run", "gaussian", "in.pgm", "out.bin", status=2).stderr
