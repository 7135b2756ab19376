"""What counts as the right output: the tolerance, element types, layouts, and repeated runs."""

import json

import pytest
from harness import CASES

EXHAUSTIVE = ["--strategy", "exhaustive", "--budget", "120s"]
RIGHT_RIGHT_WRONG = {0: "ok", 1: "ok", 2: "wrong"}


def vector(kind, role, **keys):
    return {"type": kind, "shape": ["n"], "role": role, **keys}


def tune(kerf, source, kernel, args, buffers, modes=3, **keys):
    """The stored trials by mode, once every mode has been tried."""
    step = {"kernel": kernel, "block": [16], "grid": ["ceil_div(n, 16)"], "args": args}
    space = {"name": "s", "source": str(source), "size": {"n": 4096}, "buffers": buffers}
    space |= {"parameters": {"MODE": list(range(modes))}, "launches": [step], **keys}
    (kerf.folder / "s.json").write_text(json.dumps(space))
    kerf("tune", "s.json", *EXHAUSTIVE)
    return {row["config"]["MODE"]: row for row in kerf.rows()}


def tune_body(kerf, body, y, more="", more_buffers=None, head="", **keys):
    """`body` makes y from the floats x. `y` is its type, in the space and in the source."""
    kind, spelling = y
    source = kerf.folder / "s.cl"
    source.write_text(f"""{head}
kernel void k(global {spelling} *y, global const float *x, int n, int mode {more}) {{
    int i = get_global_id(0);
    if (i >= n) return;
    {body}
}}""")
    more_buffers = more_buffers or {}
    buffers = {"x": vector("f32", "in"), "y": vector(kind, "out"), **more_buffers}
    args = ["y", "x", {"i32": "n"}, {"i32": "MODE"}, *more_buffers]
    return tune(kerf, source, "k", args, buffers, **keys)


def statuses(trials):
    return {mode: row["status"] for mode, row in trials.items()}


SHAPES = ["mask", "causal mask", "outlier", "tail", "sum", "rectified sum", "noise", "saturating"]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_tolerance_passes_rounding_and_nothing_more(kerf, shape):
    args = ["y", "x", {"i32": "n"}, {"i32": SHAPES.index(shape)}, {"i32": "MODE"}]
    buffers = {"x": vector("f32", "in"), "y": vector("f32", "out")}
    trials = tune(kerf, CASES / "comparisons.cl", "comparisons", args, buffers)
    assert statuses(trials) == RIGHT_RIGHT_WRONG


def test_each_type_and_layout_is_compared_as_numbers(kerf):
    """Modes 0 and 1 are right. Each further mode spoils one output, which the message names."""
    outputs = {
        "large": (vector("f64", "out"), "a tolerance of abs 5.0"),
        "brain": (vector("bf16", "out"), "brain["),
        "e4m3": (vector("f8e4m3", "out"), "e4m3["),
        "e5m2": (vector("f8e5m2", "out"), "e5m2["),
        "truth": (vector("bool", "out"), "truth["),
        "z": (vector("c64", "out"), "the imaginary part of z["),
        "rows": (vector("f32", "out", shape=["n", 2], pitch=3), "rows[9, 1] is 7"),
        "bag": (vector("f32", "out", tolerance={"order": "any"}), "once sorted, bag["),
        "holes": (vector("f32", "out", tolerance={"nan": "equal"}), "not nan"),
    }
    buffers = {"x": vector("f32", "in")} | {name: own[0] for name, own in outputs.items()}
    args = [*buffers, {"i32": "n"}, {"i32": "MODE"}]
    trials = tune(kerf, CASES / "outputs.cl", "outputs", args, buffers, modes=2 + len(outputs))
    assert (trials[0]["status"], trials[1]["status"]) == ("ok", "ok")
    for mode, (_, words) in enumerate(outputs.values(), 2):
        assert trials[mode]["status"] == "wrong"
        assert words in trials[mode]["message"]


def test_a_tuned_type_is_compared_at_its_own_precision(kerf):
    head = """void put(global void *y, int i, float v) {
    if (BYTES == 2) vstore_half(v, i, (global half *)y); else ((global float *)y)[i] = v;
}"""
    body = "put(y, i, x[i] * (mode ? 1.003f : 1));"
    parameters = {"MODE": [0, 1], "T": ["f32", "f16"], "BYTES": [4, 2]}
    constraints = ["(T == 'f16') == (BYTES == 2)"]
    tune_body(kerf, body, ("T", "void"), head=head, parameters=parameters, constraints=constraints)
    found = {(row["config"]["T"], row["config"]["MODE"]): row["status"] for row in kerf.rows()}
    assert found == {("f32", 0): "ok", ("f32", 1): "wrong", ("f16", 0): "ok", ("f16", 1): "ok"}


def test_only_a_kernel_that_is_right_on_every_run_passes(kerf):
    """Modes 2 and 3 are wrong on their first run and on their second. Mode 1 counts its runs too,
    to no effect. Mode 4 skips what it finds written, and mode 5 trusts its last run's scratch.
    Mode 6 writes past its table."""
    body = """int run = ++runs[i];
    for (volatile int idle = 0; idle < (mode < 2 ? 500 : 0); idle++) {}
    if (mode == 6 && i == 0) runs[n] = 0;
    if (mode == 4 && run > 1) return;
    if (mode != 5 || run == 1) kept[i] = x[i];
    y[i] = (mode == 2 && run == 1) || (mode == 3 && run == 2) ? 0 : kept[i];"""
    state = {"runs": vector("i32", "table", fill=0), "kept": vector("f32", "scratch")}
    more = ", global int *runs, global float *kept"
    trials = tune_body(kerf, body, ("f32", "float"), more, state, modes=7)
    assert [mode for mode, row in sorted(trials.items()) if row["status"] == "ok"] == [0, 1]
    assert "not when run again" in trials[3]["message"]
    assert "past the end of a table" in trials[6]["message"]
