"""kerf.Kernel, on PoCL."""

import re
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pandas
import pytest
from harness import ROOT

import kerf

N = 1000
# MODE 1 forgets the gain, 2 crashes and 3 hangs.
SCALE = """kernel void scale(global float *y, global const float *x, float gain, int n) {
    int i = get_global_id(0);
    if (MODE == 2) *(volatile global float *)(size_t)(n < 0) = 1;
    for (volatile int idle = 0; MODE == 3 || idle < (MODE ? 0 : 300); idle++) {}
    if (i < n) y[i] = MODE == 1 ? x[i] : gain * x[i];
}"""
LAUNCH = {"size": ["n"], "block": ["BLOCK"], "grid": ["ceil_div(n, BLOCK)"]}


def make_scale(modes=(0,), source=SCALE, **keys):
    parameters = {"BLOCK": [32, 64], "MODE": modes}
    return kerf.Kernel(source, "scale", parameters=parameters, **LAUNCH | keys)


@pytest.fixture
def x():
    return np.random.default_rng(0).random(N, np.float32)


@pytest.fixture
def y():
    return np.zeros(N, np.float32)


def statuses(result):
    return {trial["MODE"]: trial["status"] for trial in result.trials}


def test_tune_then_call_and_the_command_serves_the_winner(command, x, y):
    scale, before = make_scale([0, 1]), x.copy()
    result = scale.tune(y, x, 2, N, expected={"y": 2 * x})
    assert not y.any() and np.array_equal(x, before)
    assert statuses(result) == {0: "ok", 1: "wrong"} and result.time_ms <= result.default_ms
    for gain in (2, -0.5):
        scale(y, x, gain, N)
        assert np.array_equal(y, np.float32(gain) * x)
    assert command.json("query", "scale", "--size", N, "--exact")["config"] == result.config


def test_a_call_never_tunes_and_takes_another_size_by_name(command, x, y):
    make_scale()(n=10, gain=3, x=x, y=y)
    assert np.array_equal(y[:10], 3 * x[:10]) and not y[10:].any()
    assert not command.db.exists()


def test_a_reference_function_finds_what_the_callers_arrays_cannot(x, y):
    source = SCALE.replace("MODE == 1 ? x[i] : gain * x[i]", "gain * (MODE ? x[i] : fabs(x[i]))")
    sizes = set()

    def reference(x, gain):
        sizes.add(len(x))
        return gain * np.abs(x)

    result = make_scale([0, 1], source).tune(y, x, 2, N, reference=reference)
    assert result.config["MODE"] == 0 and result.verified_range["n"][0] == 1
    assert min(sizes) == 1 and max(sizes) > N


def test_a_crash_or_a_hang_costs_a_trial(x, y):
    scale = kerf.Kernel(SCALE, parameters={"BLOCK": [64], "MODE": [0, 2, 3]}, **LAUNCH)
    result = scale.tune(y, x, 2, N, run_timeout=0.5, budget=300)
    assert statuses(result) == {0: "ok", 2: "crashed", 3: "timeout"}
    scale(y, x, 2, N)
    assert np.array_equal(y, 2 * x)


def test_the_result_suits_pandas_and_a_notebook(x, y, capsys):
    result = make_scale().tune(y, x, 2, N, progress=True)
    assert "100%" in capsys.readouterr().err
    table = pandas.DataFrame(result.trials)
    assert sorted(table["BLOCK"]) == [32, 64] and table["time_ms"].dtype == float
    assert "<iframe" in result._repr_html_() and "scale" in result.report()


def test_two_axes_structs_and_local_memory():
    source = """typedef struct { float gain; int shift; } style;
    kernel void flip(global float *out, global const float *in, local float *row, style how,
                     int width, int height) {
        int x = get_global_id(0), y = get_global_id(1), t = get_local_id(0);
        row[t] = x < width ? in[y * width + x] : 0;
        if (x < width) out[x * height + y] = how.gain * row[t] + how.shift;
    }"""
    flip = kerf.Kernel(
        source,
        size=["width", "height"],
        parameters={"B": [8, 16]},
        block="B",
        grid=["ceil_div(width, B)", "height"],
        arguments={"row": {"local": "4 * B"}},
    )
    image, out = np.arange(21 * 50, dtype="f").reshape(21, 50), np.zeros((50, 21), "f")
    result = flip.tune(out, image, (2, 1), 50, 21, reference=lambda **given: 2 * given["in"].T + 1)
    assert result.verified_range["height"][1] > 21
    flip(out, image, (3, 5), 50, 21)
    assert np.array_equal(out, 3 * image.T + 5)


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_any_array_with_dlpack_will_do(x, y):
    make_scale()(OnlyDLPack(y), OnlyDLPack(x), 2, N)
    assert np.array_equal(y, 2 * x)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        ({"x": np.zeros(N)}, TypeError, "x has elements of float64"),
        ({"x": [1.0] * N}, TypeError, "x is a list"),
        ({"x": np.zeros(N, ">f4")}, TypeError, "x has elements of >f4"),
        ({"x": np.zeros(2 * N, "f")[::2]}, ValueError, "x is not C-contiguous"),
        ({"x": np.zeros(N - 1, "f")}, ValueError, "x is too small"),
        ({"x": None}, TypeError, "x is None"),
        ({"y": read_only(np.zeros(N, "f"))}, ValueError, "y is read-only"),
        ({"n": 2 * N}, ValueError, "is too small"),
        ({"n": 1.5}, TypeError, "n is a float"),
        ({"n": 2**31}, ValueError, "n is 2147483648"),
        ({"gain": "2"}, TypeError, "gain is a str"),
    ],
)
def test_a_bad_argument_is_named_before_anything_runs(x, y, change, kind, words):
    scale = make_scale()
    scale.tune(y, x, 2, N, trials=1)
    with pytest.raises(kind, match=words) as raised:
        scale(**{"y": y, "x": x, "gain": 2, "n": N} | change)
    assert isinstance(raised.value, kerf.Error) and not y.any()


def test_errors_of_the_source_and_of_the_reference_reach_the_caller(x, y):
    with pytest.raises(kerf.CompileFailed, match="nowhere"):
        make_scale(source=SCALE.replace("gain * x[i]", "nowhere")).tune(y, x, 2, N)
    with pytest.raises(ZeroDivisionError):
        make_scale().tune(y, x, 2, N, reference=lambda x: 1 / 0)
    with pytest.raises(kerf.LaunchFailed, match=r"y\[\d+\] is"):
        make_scale().tune(y, x, 2, N, expected={"y": x})


def test_other_threads_run_while_it_tunes(x, y):
    tuner = threading.Thread(target=make_scale().tune, args=(y, x, 2, N))
    tuner.start()
    turns = 0
    while tuner.is_alive():
        turns += 1
        time.sleep(0.001)
    assert turns > 20


def test_ctrl_c_is_a_keyboard_interrupt_and_the_work_is_kept(command):
    script = f"""import kerf, numpy, signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
kernel = kerf.Kernel({SCALE!r}, parameters={{"BLOCK": [64], "MODE": [0], "SPARE": range(60000)}},
                     **{LAUNCH})
arrays = numpy.zeros((2, {N}), "f")
try:
    kernel.tune(*arrays, 2, {N}, budget=600, strategy="random", progress=True)
except KeyboardInterrupt:
    print("interrupted")"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as run:
        assert any("best" in line for line in run.stderr)
        run.send_signal(signal.SIGINT)
        assert run.communicate()[0] == "interrupted\n"
    assert command.rows()


@pytest.mark.parametrize(
    ("page", "made"),
    [("tutorial-python", "result"), ("python", "edges"), ("kernel-tuner", "results")],
)
def test_the_manuals_examples_run(page, made):
    text = (ROOT / f"docs/{page}.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"^```python\n(.*?)^```", text, re.S | re.M)), names)
    assert made in names
