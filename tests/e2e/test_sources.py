"""Sources as people have them: their own definitions, headers, host code and options."""

import json
import os
import resource
import shutil
import signal

import numpy as np
import pytest
from small_spaces import COUNT, N, Plan, buffer, share_environment, statuses, write_space

CUDA = """__global__ void k(float *y, const float *x, int n) {
    int i = blockIdx.x * 64 + threadIdx.x; if (i < n) y[i] = %s; }
"""
OPENCL = """kernel void k(global float *y, global float *x, int n) {
    int i = get_global_id(0); if (i < n) y[i] = %s; }
"""
HOST = "#include <vector>\nint main() { std::vector<float> v(9); k<<<1, 64>>>(0, 0, 0); }\n"
NO_NVCC = {"PATH": "/nonexistent", "CUDA_HOME": "", "CUDA_PATH": ""}
X = np.arange(N, dtype=np.float32)


def has_nvcc():
    return shutil.which("nvcc", path=f"{os.environ.get('CUDA_HOME')}/bin:{os.environ['PATH']}")


needs_nvcc = pytest.mark.skipif(not has_nvcc(), reason="needs nvcc")


def check(kerf, code, *words, status=0, env=None, **keys):
    done = kerf("check", write_space(kerf, "k.cu", code, **keys), *words, status=status, env=env)
    return done.stdout + done.stderr


def test_each_kind_of_definition_takes_the_spaces_value(kerf):
    (kerf.folder / "own.h").write_bytes(b"\xef\xbb\xbf#pragma once\r\n#define A (1 + /* */ 1)\r\n")
    code = """#include "own.h"
    #include <stdint.h>
    namespace tuning { constexpr int B = 1, C{2}; }
    enum Sizes { D = 1 << 4, NEXT };
    struct Tile { static const unsigned E =
        3; };
    typedef float T;
    #if A > 8
    const int F = 0;
    #endif
    static_assert(A == 10 && tuning::B == 11 && tuning::C == 12 && D == 13 && NEXT == 14, "");
    static_assert(Tile::E == 15 && F == 16 && sizeof(T) == 8, "");
    """
    values = {"A": 10, "B": 11, "C": 12, "D": 13, "E": 15, "F": 16, "T": "double"}
    check(kerf, code + CUDA % "x[i]", constants=values, compiler="nvrtc")
    assert (kerf.folder / "k.cu").read_text() == code + CUDA % "x[i]"
    wrong = check(kerf, code + CUDA % "nowhere", constants=values, compiler="nvrtc", status=1)
    assert "k.cu(14)" in wrong


def test_a_constant_may_have_its_value_in_parentheses(kerf):
    code = """constexpr unsigned A(1), B(A / 2), HALF(A / 2);
    constexpr int twice(int x);
    static_assert(A == 10 && B == 11 && HALF == 5, "");
    """
    check(kerf, code + CUDA % "x[i]", constants={"A": 10, "B": 11}, compiler="nvrtc")


def test_a_fallback_and_a_clamp_are_left_alone(kerf):
    code = """#ifndef A
    #define A 1
    #endif
    #if B > 8
    #undef B
    #define B 8
    #endif
    #include <stdint.h>
    static_assert(A == 5 && B == 8, "");
    """
    check(kerf, code + CUDA % "x[i]", constants={"A": 5, "B": 9}, compiler="nvrtc")


@pytest.mark.parametrize(
    "line, remedy",
    [
        ("__device__ int GAIN = 2;", "make it a const"),
        ("#define GAIN(x) 2", "#define a plain value"),
        ("enum { ZERO, GAIN };", "give it one"),
    ],
)
def test_a_definition_that_cannot_be_replaced_is_named(kerf, line, remedy):
    said = check(kerf, f"\n{line}\n" + CUDA % "GAIN", parameters={"GAIN": [2, 3]}, status=2)
    assert "k.cu:2" in said and remedy in said


def test_a_parameter_is_no_macro_in_the_toolkits_headers(kerf):
    code = "#define x_ 1\n#include <cuda_fp16.h>\n" + CUDA % "x[i] * val * (float)__half(a)"
    said = check(kerf, code, parameters={"val": [2, 3]}, constants={"a": 1}, compiler="nvrtc")
    assert "changes nothing" not in said


def test_a_define_is_tuned_on_opencl_from_a_list_with_text(kerf):
    (kerf.folder / "first.opencl").write_text('// a C++ string\nR"(\n#define GAIN 9\n)"\n')
    keys = {"parameters": {"GAIN": [2, 3]}, "reference": {"expected": {"y": "2 * i"}}}
    source = ["first.opencl", OPENCL % "x[i] * GAIN"]
    kerf("tune", write_space(kerf, "unused.cl", "", source=source, **keys))
    assert statuses(kerf, "GAIN") == {2: {"ok"}, 3: {"wrong"}}


def test_a_plan_takes_a_space_as_text(kerf, monkeypatch):
    share_environment(kerf, monkeypatch)
    write_space(kerf, "unused.cl", "", source={"opencl": OPENCL % "x[i] / D"}, constants={"D": "1"})
    text = (kerf.folder / "s.json").read_text().replace("x[i] / D", "1 / D")
    assert Plan(text, D="2.0").run(X)[0] == 0.5


def test_a_header_that_a_parameter_names_is_chosen_by_it(kerf):
    for name, gain in (("right", 2), ("wrong", 3)):
        (kerf.folder / f"{name}.h").write_text(f"#define GAIN {gain}\n")
    head = "#define TEXT(x) #x\n#define FILE_OF(x) TEXT(x.h)\n#include FILE_OF(WHICH)\n"
    keys = {"parameters": {"WHICH": ["right", "wrong"]}, "reference": {"expected": {"y": "2 * i"}}}
    kerf("tune", write_space(kerf, "k.cl", head + OPENCL % "x[i] * GAIN", **keys))
    assert statuses(kerf, "WHICH") == {"right": {"ok"}, "wrong": {"wrong"}}


def test_a_tables_file_travels_with_its_space(kerf, monkeypatch):
    share_environment(kerf, monkeypatch)
    code = (OPENCL % "x[i] * t[1]").replace("int n", "int n, global float *t")
    table = buffer("table", shape=[2], fill={"file": "taps.npy"})
    buffers = {"y": buffer("out"), "in": buffer("in"), "t": table}
    np.save(kerf.folder / "taps.npy", [1.0, 5.0])
    space = write_space(kerf, "k.cl", code, args=["y", "in", COUNT, "t"], buffers=buffers)
    kerf("tune", space)
    np.save(kerf.folder / "taps.npy", [1.0, 6.0])
    assert kerf("query", space, "--exact", status=None).returncode != 0
    (kerf.folder / "taps.npy").unlink()
    assert np.array_equal(Plan("s").run(X), 5 * X)


def test_opencl_options_hold_for_a_cached_binary(kerf, monkeypatch):
    share_environment(kerf, monkeypatch)
    code = OPENCL % "x[i] * 1e-10f == 0"
    space = write_space(kerf, "k.cl", code, options=["-cl-denorms-are-zero"])
    for _ in range(2):
        assert Plan(space).run(np.full(N, 1e-30, np.float32))[0] == 1


@needs_nvcc
def test_host_code_goes_to_nvcc_which_expands_a_pragmas_macro(kerf):
    loop = "__device__ float f(const float *x, int n) { float s = 0;\n#pragma unroll U\n"
    loop += "for (int j = 0; j < n; j++) s += x[j]; return s; }\n"
    said = check(kerf, "#define U 1\n" + loop + CUDA % "f(x, n)" + HOST, parameters={"U": [1, 2]})
    assert "changes nothing" not in said


@needs_nvcc
def test_host_code_may_use_calls_that_cuda_13_dropped(kerf):
    old = "void finish() { cudaThreadSynchronize(); cudaThreadExit(); }\n"
    assert "The default compiles" in check(kerf, CUDA % "1" + HOST + old)


@needs_nvcc
def test_nvcc_names_the_users_line_and_takes_no_command(kerf):
    assert "k.cu(2)" in check(kerf, CUDA % "nowhere" + HOST, status=1)
    said = check(kerf, CUDA % "1", compiler="nvcc", options=["-ccbin=other"], status=1)
    assert "does not give nvcc the option -ccbin=other" in said


def test_without_nvcc_the_message_says_what_needs_it(kerf):
    env = {**NO_NVCC, "LD_LIBRARY_PATH": f"{os.environ.get('CUDA_HOME')}/lib"}
    said = check(kerf, CUDA % "1" + HOST, status=1, env=env)
    assert "k.cu has host code" in said and "nvcc is not on the path" in said


def test_an_instruction_gets_its_target_or_a_message(kerf):
    code = CUDA % '0; asm volatile("wgmma.fence.sync.aligned;")'
    check(kerf, code, "--arch", "sm_90")
    assert "that sm_80 lacks" in check(kerf, code, "--arch", "sm_80", status=1)


def test_a_limit_on_file_size_is_no_verdict(kerf):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    env = {"POCL_CACHE_DIR": str(kerf.folder / "pocl"), "KERF_CACHE": str(kerf.folder / "cache")}
    space = write_space(kerf, "k.cl", OPENCL % "x[i] * 77")
    done = kerf("tune", space, env=env, preexec_fn=limit, restore_signals=False, status=1)
    assert "file size" in done.stderr.lower() or "File too large" in done.stderr
    kerf("tune", space, env=env)
    assert {row["status"] for row in kerf.rows()} == {"ok"}


def test_a_sparse_space_is_found(kerf):
    names = [f"P{i}" for i in range(12)]
    keys = {"parameters": dict.fromkeys(names, "range(1, 41)")}
    space = write_space(kerf, "k.cl", OPENCL % 1, constraints=["+".join(names) + " >= 476"], **keys)
    config = json.loads(kerf("query", space, "--json", status=None).stdout)["config"]
    assert sum(config.values()) >= 476
