"""Inputs and expected outputs from .npy, raw and image files."""

import json

import numpy as np
import pytest

SOURCE = """__kernel void twice(__global int *y, __global const uchar *x) {
    y[get_global_id(0)] = FACTOR * x[get_global_id(0)];
}"""
PIXELS = np.random.default_rng(1).integers(1, 256, (5, 7), dtype=np.uint8)


@pytest.fixture
def write_space(kerf):
    (kerf.folder / "twice.cl").write_text(SOURCE)
    np.save(kerf.folder / "x.npy", PIXELS.astype(">f8"))
    PIXELS.tofile(kerf.folder / "x.raw")
    (kerf.folder / "x.pgm").write_bytes(b"P5\n7 5\n255\n" + PIXELS.tobytes())
    np.save(kerf.folder / "y.npy", 2 * PIXELS.astype("i8"))
    (2 * PIXELS.astype("<i4")).tofile(kerf.folder / "y é.bin")

    def write(source, expected):
        space = {
            "name": "twice",
            "source": "twice.cl",
            "parameters": {"FACTOR": [3, 2]},
            "buffers": {
                "x": {"type": "u8", "shape": [5, 7], "role": "in", "fill": {"file": source}},
                "y": {"type": "i32", "shape": [5, 7], "role": "out"},
            },
            "launches": [{"kernel": "twice", "block": [1], "grid": [35], "args": ["y", "x"]}],
            "reference": {"expected": {"y": {"file": expected}}},
        }
        (kerf.folder / "twice.json").write_text(json.dumps(space))
        return "twice.json"

    return write


@pytest.mark.parametrize("files", [("x.npy", "y é.bin"), ("x.raw", "y.npy"), ("x.pgm", "y.npy")])
def test_files_decide_what_is_right(kerf, write_space, files):
    result = kerf.tune(write_space(*files), "--budget", "5m")
    assert (result["config"], result["trials"]["wrong"]) == ({"FACTOR": 2}, 1)


@pytest.mark.parametrize(
    "array, cause",
    [
        (PIXELS.T.copy(), "its shape is [7, 5], but the buffer's is [5, 7]"),
        (np.asfortranarray(PIXELS), "Fortran order"),
        (PIXELS + 0.5, "element 0"),
        (PIXELS.astype(complex), "it is complex"),
    ],
)
def test_an_unsuitable_array_is_named(kerf, write_space, array, cause):
    np.save(kerf.folder / "x.npy", array)
    said = kerf("check", write_space("x.npy", "y.npy"), status=2).stderr
    assert "x.npy" in said and cause in said


def test_a_raw_file_must_have_the_buffers_size(kerf, write_space):
    assert "need 140" in kerf("check", write_space("x.raw", "x.raw"), status=2).stderr
