"""kerf init: drafts that run, from kernels as people write them."""

import json

import pytest
from examples import EXAMPLES

SCALE = """
#ifndef BLOCK_SIZE
#define BLOCK_SIZE 64
#endif
#ifndef GAIN
#define GAIN 2.0f
#endif
typedef struct { int count; float bias; } settings;
__kernel void scale(__global REAL *y, __global const REAL *in, settings s, __local float *spare) {
    int i = get_group_id(0) * BLOCK_SIZE + get_local_id(0);
#if USE_BIAS
    if (i < s.count) y[i] = mad(GAIN, in[i], s.bias);
#else
    if (i < s.count) y[i] = GAIN * in[i] + s.bias;
#endif
}
"""

MATMUL = """
#include <cuda_runtime.h>
%s
enum Layout { ROW_MAJOR, COLUMN_MAJOR };
using real = double;
__global__ void __launch_bounds__(1024) matmul(real *C, real *A, const real *__restrict__ B,
                                               int M, int N, unsigned int K) {
    __shared__ real As[TILE][TILE];
    int tx = threadIdx.x, ty = threadIdx.y;
    int row = blockIdx.y * TILE + ty, col = blockIdx.x * TILE + tx;
    As[ty][tx] = A[row * K + tx];
    C[row * N + col] += As[ty][tx] * B[col] * ROW_MAJOR;
}
__global__ void other(float4 *v, size_t n) { v[threadIdx.x].x = n; }
"""


PLANES = """
#include "taps.cuh"
template <int BX>
__global__ void __launch_bounds__(BX) scale(float *y, int width, int height) {
    int x = blockIdx.x * BX + threadIdx.x;
    if (x < width) y[blockIdx.y * width + x] = fd::taps[x % 3];
}
"""

TEXTURED = "__global__ void f(float *y, cudaTextureObject_t t) { *y = %s; }"


def draft(kerf, name, source, *options):
    (kerf.folder / name).write_text(source)
    return json.loads(kerf("init", name, "-o", "-", *options).stdout)


def test_an_opencl_draft_tunes(kerf):
    (kerf.folder / "scale.cl").write_text(SCALE)
    said = kerf("init", "scale.cl").stderr
    assert "BLOCK_SIZE is the block's size along x" in said and "REAL is fixed at float" in said
    space = json.loads((kerf.folder / "scale.json").read_text())
    assert space["constants"] == {"REAL": "float", "GAIN": "2.0f"}
    assert space["parameters"]["BLOCK_SIZE"][0] == 64 and space["parameters"]["USE_BIAS"] == [0, 1]
    assert [b["role"] for b in space["buffers"].values()] == ["out", "in"]
    assert kerf.tune("scale.json", "--size", 1001, "--trials", 2)["trials"]["ok"] == 2


def test_a_template_in_a_namespace_compiles_from_another_folder(kerf):
    (kerf.folder / "my spaces").mkdir()
    kerf("init", EXAMPLES / "stencil" / "heat.cu", "-o", "my spaces/heat.json")
    (launch,) = json.loads((kerf.folder / "my spaces/heat.json").read_text())["launches"]
    assert launch["kernel"] == "sim::step<float, BLOCK_X, BLOCK_Y, ROWS>"
    assert launch["block"] == ["BLOCK_X", "BLOCK_Y"]
    checked = kerf.json("check", "my spaces/heat.json")
    assert checked["compiled_for"] == ["cuda"]
    assert [w for w in checked["warnings"] if "compiling is slow" not in w] == []


def test_a_struct_of_device_pointers_matches_the_kernel(kerf):
    kerf("init", EXAMPLES / "particles" / "field.cu", "-o", "field.json")
    assert kerf.json("check", "field.json", "--set", "STAGED=1")["compiled_for"] == ["cuda"]


@pytest.mark.parametrize("prelude", ["", "#define TILE 16"])
def test_a_square_tile_is_the_block(kerf, prelude):
    space = draft(kerf, "matmul.cu", MATMUL % prelude)
    assert space["launches"][0]["block"] == ["TILE", "TILE"]
    assert list(space["parameters"]) == ["TILE"]
    assert {name: (b["type"], b["role"]) for name, b in space["buffers"].items()} == {
        "C": ("f64", "inout"),
        "A": ("f64", "in"),
        "B": ("f64", "in"),
    }
    assert space["launches"][0]["args"][3:] == [{"i32": "M"}, {"i32": "N"}, {"u32": "K"}]


def test_an_output_that_grows_with_a_parameter_is_pointed_out(kerf):
    (kerf.folder / "add.cl").write_text("""
#define ITEMS 2
kernel void add(int n, global float *y) {
    for (int i = 0; i < ITEMS; i++) y[i * get_global_size(0) + get_global_id(0)] += 1;
}""")
    said = kerf("init", "add.cl").stderr
    assert "writes to y seems to change with the parameters: correct the grid" in said


def test_another_kernel_can_be_chosen(kerf):
    space = draft(kerf, "matmul.cu", MATMUL % "", "--kernel", "other")
    assert space["buffers"]["v"]["shape"] == ["n", 4]
    assert "only matmul, other" in kerf("init", "matmul.cu", "--kernel", "x", status=2).stderr


def test_headers_in_a_folder_and_an_axis_with_no_threads(kerf):
    for folder in ("src", "headers"):
        (kerf.folder / folder).mkdir()
    (kerf.folder / "headers/taps.cuh").write_text("namespace fd { __constant__ float taps[3]; }")
    (kerf.folder / "src/k.cu").write_text(PLANES)
    assert "taps.cuh" in kerf("init", "src/k.cu", "-o", "bare.json").stderr
    assert '"include"' in kerf("check", "bare.json", status=1).stderr
    kerf("init", "src/k.cu", "-I", "headers")
    space = json.loads((path := kerf.folder / "src/k.json").read_text())
    assert space["launches"][0]["block"] == ["BX", 1]
    assert space["buffers"].pop("taps")["symbol"] == "fd::taps"
    path.write_text(json.dumps(space))
    assert "taps holds zeros" in kerf.json("check", path)["warnings"][0]

    def check_with(symbol, status=0):
        table = {"type": "f32", "shape": [3], "role": "table", "fill": "[1, -2, 1][i]"}
        space["buffers"]["taps"] = table | {"symbol": symbol}
        path.write_text(json.dumps(space))
        return kerf("check", path, status=status).stderr

    assert check_with("fd::taps") == ""
    assert "in no source" in check_with("nonsense")
    assert "in no source" in check_with("fd::")
    assert "needs its namespace" in check_with("taps", status=2)


def test_a_usual_folder_of_headers_is_found(kerf):
    for folder in ("src", "include"):
        (kerf.folder / folder).mkdir()
    (kerf.folder / "include/taps.cuh").write_text("namespace fd { __constant__ float taps[3]; }")
    assert draft(kerf, "src/k.cu", PLANES)["include"] == ["include/"]


def test_nothing_is_overwritten(kerf):
    (kerf.folder / "scale.cl").write_text(SCALE)
    (kerf.folder / "scale.json").write_text("mine")
    assert "exists already" in kerf("init", "scale.cl", status=2).stderr
    assert (kerf.folder / "scale.json").read_text() == "mine"


@pytest.mark.parametrize(
    "source, cause",
    [
        ("int main() {}", "defines no __global__"),
        ("__global__ void f(float **y) {}", "pointer to pointers"),
        ("__global__ void f(float *y, Mystery m) {}", "type Mystery"),
        ("typedef loop loop; __global__ void f(loop *y) {}", "too intricate"),
        ("__global__ void f(int n) {}", "no pointer to write through"),
        (TEXTURED % "tex1Dfetch<float>(t, 0)", "t is a 1-D texture"),
        (TEXTURED % "tex3D<float>(t, 0, 0, 0)", "t is a 3-D texture"),
        pytest.param("x;" * 1_000_001, "limit of 2 MB", id="large"),
    ],
)
def test_what_cannot_be_drafted_is_named(kerf, source, cause):
    (kerf.folder / "k.cu").write_text(source)
    assert cause in kerf("init", "k.cu", status=2).stderr
    assert not (kerf.folder / "k.json").exists()
