"""Images, samplers, offsets, pitches and scalars that change, in tuning and in plans."""

import numpy as np
import pytest
from small_spaces import COUNT, N, Plan, PlanError, buffer, share_environment, statuses, write_space

X = np.random.default_rng(1).random(N, np.float32)


@pytest.fixture(autouse=True)
def environment(kerf, monkeypatch):
    share_environment(kerf, monkeypatch)


def kernel(parameters, body):
    return f"kernel void k({parameters}, int n) {{ int i = get_global_id(0); if (i < n) {body}; }}"


def test_images_with_a_pitch_ping_pong_through_a_sampler(kerf):
    code = kernel(
        "write_only image2d_t y, read_only image2d_t x, sampler_t s",
        "for (int r = 0; r < 2; r++) "
        "write_imagef(y, (int2)(i, r), read_imagef(x, s, (float2)(i + 0.5f, 1 - MODE * 0.5f)) + r)",
    )
    args = [{"surface": "b"}, {"texture": "a"}, {"sampler": {"filter": "linear"}}, COUNT]
    step = {"kernel": "k", "block": [64], "grid": ["ceil_div(n, 64)"], "args": args}
    rows = {"shape": [2, "n"], "pitch": "n + 5"}
    space = write_space(
        kerf,
        "k.cl",
        code,
        parameters={"MODE": [0, 1]},
        buffers={"a": buffer("inout", fill="i", **rows), "b": buffer("scratch", **rows)},
        launches=[{"repeat": 2, "swap": ["a", "b"], "steps": [step]}],
        reference={"expected": {"a": "i % n + n / 2 + 0.5 + i // n"}},
    )
    kerf("tune", space)
    assert statuses(kerf, "MODE") == {0: {"ok"}, 1: {"wrong"}}
    padded = np.pad(np.stack([X, 3 * X]), ((0, 0), (0, 5)), constant_values=7)
    Plan("s").run(out=padded)
    assert np.allclose(padded[:, :N], [2 * X + 0.5, 2 * X + 1.5]) and (padded[:, N:] == 7).all()


def test_bytes_in_an_image_follow_the_function_that_reads_them(kerf):
    pixels = np.random.default_rng(2).integers(0, 256, (1, N, 4), np.uint8)
    buffers = {"y": buffer("out"), "p": buffer("in", "u8", [1, "n", 4])}
    for read in ("read_imageui(p, (int2)(i, 0)).y", "255 * read_imagef(p, (int2)(i, 0)).y"):
        code = kernel("global float *y, read_only image2d_t p", f"y[i] = {read}")
        space = write_space(kerf, "k.cl", code, ["y", {"texture": "p"}, COUNT], buffers=buffers)
        assert np.allclose(Plan(space).run(pixels), pixels[0, :, 1])


def test_null_and_offset_pointers(kerf):
    code = kernel("global float *y, global float *bias, global float *x", "y[i] = bias ? 0 : x[i]")
    space = write_space(
        kerf,
        "k.cl",
        code,
        ["y", None, {"buffer": "x", "offset": "skip"}, COUNT],
        scalars={"skip": N},
        buffers={"y": buffer("out"), "x": buffer("in", shape=["n + 1024"], fill="i")},
        reference={"expected": {"y": "i + skip"}},
    )
    kerf("tune", space)
    plan, both = Plan("s"), np.concatenate([-X, X])
    assert np.array_equal(plan.run(both), X)
    plan.set("skip", 0)
    assert np.array_equal(plan.run(both), -X)
    with pytest.raises(PlanError, match="an offset of 4 bytes.*needs a multiple of"):
        Plan("s", skip=1)
    with pytest.raises(PlanError, match="an offset of 4 bytes.*needs a multiple of"):
        plan.set("skip", 1)
    assert np.array_equal(plan.run(both), -X)


def test_a_plan_must_be_told_a_tuned_type_of_its_buffers(kerf):
    code = kernel("global T *y, global T *x, T gain", "y[i] = gain * x[i]")
    buffers = {"y": buffer("out", "T"), "x": buffer("in", "T")}
    args, types = ["y", "x", {"T": 2}, COUNT], {"T": ["f32", "double"]}
    space = write_space(kerf, "k.cl", code, args, buffers=buffers, parameters=types)
    with pytest.raises(PlanError, match="needs a setting for T"):
        Plan(space)
    wide = X.astype(np.float64)
    assert np.array_equal(Plan(space, T="double").run(wide, out=np.zeros(N)), 2 * wide)
    assert np.array_equal(Plan(space, T="f32").run(X), 2 * X)


def test_scalars_change_between_runs(kerf):
    code = kernel(
        "global float *y, global float *t, global float *own, float gain, uchar plus",
        "y[i] += gain * t[0] + plus + own[0]",
    )
    args = ["y", "t", "own", {"f32": "twice * (pass + 1)"}, {"u8": "plus"}, COUNT]
    step = {"kernel": "k", "block": [64], "grid": ["ceil_div(n, 64)"], "args": args}
    space = write_space(
        kerf,
        "k.cl",
        code,
        scalars={"gain": 1, "twice": "2 * gain", "plus": 0, "tap": 1, "passes": 2, "room": 1},
        requires=["gain > 0"],
        buffers={
            "y": buffer("inout"),
            "t": buffer("table", shape=[1], fill="tap"),
            "own": buffer("table", shape=[1], fill=0),
            "spare": buffer("scratch", shape=["room"]),
        },
        launches=[{"repeat": "passes", "index": "pass", "steps": [step]}],
    )
    plan = Plan(space)
    assert plan.run()[0] == 6
    plan.set_table("own", np.array([1000], np.float32))
    changes = [("gain", 5, 2030), ("plus", 1, 2032), ("tap", 2, 2062), ("passes", 1, 1021)]
    for name, number, result in [*changes, ("room", 99, 1021), ("gain", 0.5, 1003)]:
        plan.set(name, number)
        assert plan.run()[0] == result, name
    for name, number, why in [
        ("plus", 256, "cannot hold"),
        ("gain", 0, "requires"),
        ("n", 1, "no"),
    ]:
        with pytest.raises(PlanError, match=why):
            plan.set(name, number)
        assert plan.run()[0] == 1003


@pytest.mark.parametrize(
    "launch, arch, message",
    [
        ({"cluster": [2]}, "sm_80", "clusters need CUDA and compute capability 9.0"),
        ({"cluster": [3]}, "sm_90", "no multiple of its cluster"),
        ({"args": [{"tensor_map": "p", "box": [2, 8]}]}, "sm_89", "tensor maps need CUDA"),
        ({"args": [{"tensor_map": "p", "box": [2, 3]}]}, "sm_90", "needs a multiple of 16"),
        ({"args": [{"tensor_map": "p", "box": [8]}]}, "sm_90", "each of the 2 axes"),
        ({"args": [{"texture": "p", "address": "wrap"}]}, "sm_90", 'only with "normalised"'),
        ({"args": [{"surface": "p"}]}, "sm_90", "p must not be written"),
        ({"args": [{"texture": "y"}]}, "sm_90", "needs the shape [height, width]"),
        ({"args": [{"buffer": "y", "offset": "n + 1"}]}, "sm_90", "beyond the 1024 elements"),
    ],
)
def test_what_cannot_work_gets_one_message(kerf, launch, arch, message):
    buffers = {"y": buffer("out"), "p": buffer("in", shape=[2, "n"])}
    space = write_space(kerf, "k.cu", "", args=[], launch=launch, buffers=buffers)
    assert message in kerf("check", space, "--arch", arch, "--count-only", status=2).stderr
