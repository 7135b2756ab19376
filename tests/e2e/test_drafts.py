"""What kerf init reads from indices, launches and definitions. Nothing here is compiled."""

import itertools
import json
import math
import random

import pytest

INDEX = "int i = blockIdx.x * blockDim.x + threadIdx.x;"


def draft(kerf, source, *options, name="k.cu"):
    (kerf.folder / name).write_text(source)
    return json.loads(kerf("init", name, "-o", "-", *options).stdout)


def shapes(space):
    return {name: buffer["shape"] for name, buffer in space["buffers"].items()}


def evaluate(expression, names):
    return eval(str(expression), {"ceil_div": lambda a, b: -(-a // b)}, names)


def test_shapes_come_from_the_indices(kerf):
    space = draft(
        kerf,
        """__global__ void product(int M, int N, int K, const float *A, const float *B, float *C) {
            int r = blockIdx.y * blockDim.y + threadIdx.y;
            int c = blockIdx.x * blockDim.x + threadIdx.x;
            if (r >= M || c >= N) return;
            float sum = 0;
            for (int k = 0; k < K; k++) sum += A[r * K + k] * B[k * N + c];
            C[r * N + c] = sum;
        }""",
    )
    assert shapes(space) == {"A": ["M", "K"], "B": ["K", "N"], "C": ["M", "N"]}
    assert space["launches"][0]["grid"] == ["ceil_div(N, THREADS_X)", "ceil_div(M, THREADS_Y)"]


@pytest.mark.parametrize("seed", range(12))
def test_a_buffer_holds_every_index_and_little_more(kerf, seed):
    chance = random.Random(seed)
    step, taps, shift = chance.randint(1, 4), chance.randint(1, 5), chance.randint(0, 9)
    index = chance.choice(
        [
            f"(y * w + x) * {step} + t + {shift}",
            f"(y + t) * w + x + {shift}",
            f"t * w * h + x * h + y + {shift}",
            f"y * {step} * (w + {taps}) + x + t",
            f"(h - 1 - y) * w * {step} + x * {step} + t",
        ]
    )
    space = draft(
        kerf,
        f"""__global__ void k(float *out, const float *in, int w, int h) {{
            int x = blockIdx.x * blockDim.x + threadIdx.x;
            int y = blockIdx.y * blockDim.y + threadIdx.y;
            if (x < w && y < h)
                for (int t = 0; t < {taps}; t++) out[y * w + x] += in[{index}];
        }}""",
    )
    for w, h in [(1, 1), (37, 21), (16, 50)]:
        places = itertools.product(range(w), range(h), range(taps))
        code = compile(index, "index", "eval")
        needed = 1 + max(eval(code, {"x": x, "y": y, "t": t, "w": w, "h": h}) for x, y, t in places)
        held = math.prod(evaluate(axis, {"w": w, "h": h}) for axis in shapes(space)["in"])
        assert needed <= held <= 2 * needed + 32, index


def test_a_sparse_matrix_gets_valid_indices(kerf):
    space = draft(
        kerf,
        f"""__global__ void spmv(int rows, const int *starts, const int *columns,
                                 const float *values, const float *x, float *y) {{
            {INDEX}
            if (i >= rows) return;
            float sum = 0;
            for (int j = starts[i]; j < starts[i + 1]; j++) sum += values[j] * x[columns[j]];
            y[i] = sum;
        }}""",
    )
    buffers, names = space["buffers"], {"rows": 100}
    length = {name: math.prod(evaluate(a, names) for a in s) for name, s in shapes(space).items()}
    assert length["starts"] == 101 and buffers["starts"]["fill"]["sorted"]
    assert evaluate(buffers["starts"]["fill"]["range"][1], names) <= length["values"]
    assert evaluate(buffers["columns"]["fill"]["range"][1], names) < length["x"]


def test_the_files_own_launch_gives_sizes_scalars_block_and_shared_memory(kerf):
    space = draft(
        kerf,
        f"""#include <vector>
        #define REPEATS 100
        __global__ void k(double *y, const double *x, int n, double gain) {{
            extern __shared__ double staged[];
            {INDEX}
            if (i < n) y[i] = gain * (staged[threadIdx.x] = x[i]);
        }}
        static int blocks_for(int n, int each) {{ return (n + each - 1) / each; }}
        void run(double *y, double *x, int n) {{
            const int threads = 128;
            k<<<blocks_for(n, threads), threads, threads * sizeof(double)>>>(y, x, n, 1.5);
        }}
        int main() {{
            double *x, *y;
            int count = 5000;
            cudaMalloc(&x, count * sizeof(double));
            cudaMalloc(&y, count * sizeof(double));
            for (int r = 0; r < REPEATS; r++) run(y, x, count);
        }}""",
    )
    (launch,) = space["launches"]
    assert (space["size"], space["scalars"]) == ({"n": 5000}, {"gain": 1.5})
    assert list(space["parameters"]) == ["THREADS_X"] and "constants" not in space
    assert space["parameters"]["THREADS_X"][0] == 128
    assert (launch["grid"], launch["shared"]) == (["ceil_div(n, THREADS_X)"], "8 * THREADS_X")


def test_a_number_that_shrinks_the_grid_is_no_size(kerf):
    space = draft(
        kerf,
        f"""__global__ void scale(float *a, int n, int k) {{
            {INDEX}
            if (i > k && i < n) a[k * n + i] /= a[k * n + k];
        }}
        void eliminate(float *a) {{
            int n = 300;
            for (int k = 0; k < n; k++) scale<<<(n - k + 63) / 64, 64>>>(a, n, k);
        }}""",
    )
    assert (space["size"], space["scalars"]) == ({"n": 300}, {"k": 0})


@pytest.mark.parametrize(
    "definition",
    ["#define TILE 64", "constexpr int TILE = 64;", "const int TILE = 64;", "enum { TILE = 64 };"],
)
def test_a_definition_that_the_kernel_uses_is_a_parameter(kerf, definition):
    space = draft(
        kerf,
        f"""{definition}
        #define RADIUS 2
        __global__ void k(float *y, const float *x, int n) {{
            int i = blockIdx.x * TILE + threadIdx.x;
            if (i < n) y[i] = x[i + RADIUS];
        }}""",
    )
    assert list(space["parameters"]) == space["launches"][0]["block"] == ["TILE"]
    assert space["parameters"]["TILE"][0] == 64 and space["constants"] == {"RADIUS": 2}


def test_a_template_takes_the_hosts_arguments(kerf):
    space = draft(
        kerf,
        """template <class T, int THREADS, int ITEMS> __global__ void fill(T *y, int n) {
            for (int j = 0; j < ITEMS; j++) {
                int i = (blockIdx.x * ITEMS + j) * THREADS + threadIdx.x;
                if (i < n) y[i] = 1;
            }
        }
        void run(double *y, int n) { fill<double, 128, 4><<<(n + 511) / 512, 128>>>(y, n); }""",
    )
    (launch,) = space["launches"]
    assert launch["kernel"] == "fill<double, THREADS, ITEMS>"
    assert {name: values[0] for name, values in space["parameters"].items()} == {
        "THREADS": 128,
        "ITEMS": 4,
    }
    assert evaluate(launch["grid"][0], {"n": 1000, "THREADS": 32, "ITEMS": 2}) == 16


@pytest.mark.parametrize(
    "spelling, type_, shape",
    [
        ("__nv_bfloat16", "bf16", ["n"]),
        ("__nv_fp8_e4m3", "f8e4m3", ["n"]),
        ("bool", "bool", ["n"]),
        ("cuDoubleComplex", "c128", ["n"]),
        ("uchar4", "u8", ["n", 4]),
        ("unsigned long long", "u64", ["n"]),
    ],
)
def test_a_pointers_type_is_its_buffers(kerf, spelling, type_, shape):
    code = f"__global__ void k(item *y, const item *x, int n) {{ {INDEX} if (i < n) y[i] = x[i]; }}"
    space = draft(kerf, f"typedef {spelling} item;\n{code}")
    assert space["buffers"]["y"] == {"type": type_, "shape": shape, "role": "out"}


def test_a_texture_keeps_the_hosts_settings(kerf):
    space = draft(
        kerf,
        """__global__ void k(float *y, cudaTextureObject_t t, int width, int height) {
            int c = blockIdx.x * blockDim.x + threadIdx.x;
            int r = blockIdx.y * blockDim.y + threadIdx.y;
            if (c < width && r < height) y[r * width + c] = tex2D<float4>(t, c, r).x;
        }
        void run(float *y, cudaResourceDesc *from) {
            cudaTextureDesc how = {};
            how.filterMode = cudaFilterModeLinear;
            cudaTextureObject_t t;
            cudaCreateTextureObject(&t, from, &how, 0);
            k<<<dim3(40, 30), dim3(16, 16)>>>(y, t, 640, 480);
        }""",
    )
    assert space["launches"][0]["args"][1] == {"texture": "t", "filter": "linear"}
    assert shapes(space)["t"] == ["height", "width", 4]


def test_a_grid_that_waits_for_itself_is_cooperative(kerf):
    space = draft(
        kerf,
        """namespace cg = cooperative_groups;
        __global__ void k(float *y, int n) {
            auto grid = cg::this_grid();
            for (int i = grid.thread_rank(); i < n; i += grid.size()) y[i] = 1;
            grid.sync();
        }""",
    )
    (launch,) = space["launches"]
    assert launch["cooperative"] and launch["grid"] == ["device.compute_units"]


def test_bounds_and_assertions_become_constraints(kerf):
    space = draft(
        kerf,
        f"""template <int UNROLL> __global__ void __launch_bounds__(256) k(float *y, int n) {{
            static_assert(UNROLL <= 4, "");
            {INDEX}
            for (int j = 0; j < UNROLL; j++) if (i * UNROLL + j < n) y[i * UNROLL + j] = 1;
        }}""",
    )
    assert {"THREADS_X <= 256", "UNROLL <= 4"} <= set(space["constraints"])


def test_an_enumerator_with_no_value_of_its_own_is_counted(kerf):
    code = f"__global__ void k(float *y, int n) {{ {INDEX} if (i < n) y[i * PLANES + BLUE] = 1; }}"
    assert shapes(draft(kerf, f"enum {{ RED, GREEN, BLUE, PLANES }};\n{code}"))["y"] == ["n", 3]


def test_several_files_are_joined(kerf):
    (kerf.folder / "common.opencl").write_text("typedef double real;\n")
    code = (
        "kernel void k(global real *y, int n) { if (get_global_id(0) < n) y[get_global_id(0)]++; }"
    )
    (kerf.folder / "k.opencl").write_text(code)
    space = json.loads(kerf("init", "common.opencl", "k.opencl", "-o", "-").stdout)
    assert space["source"] == {"opencl": ["common.opencl", "k.opencl"]}
    assert space["buffers"]["y"] == {"type": "f64", "shape": ["n"], "role": "inout"}


@pytest.mark.parametrize("test", ["#ifdef SINGLE", "#if defined(SINGLE)", "#if defined SINGLE"])
@pytest.mark.parametrize("otherwise", ["", "#else\n#error choose a precision\n"])
def test_a_switch_that_defines_the_types_is_turned_on(kerf, test, otherwise):
    types = f"{test}\n#define PAIR float2\n#elif DOUBLE\n#define PAIR double2\n{otherwise}#endif\n"
    kernel = "kernel void k(global PAIR *y, int n) { if (get_global_id(0) < n) y->x = 1; }"
    space = draft(kerf, types + kernel, name="k.cl")
    assert space["constants"] == {"SINGLE": 1}
    assert space["buffers"]["y"]["type"] == "f32"


def test_a_switch_that_nothing_needs_stays_off(kerf):
    unused = "#ifdef LOUD\n#define LEVEL 3\n#endif\n#ifdef OLD\n#error too old\n#endif\n"
    kernel = f"__global__ void k(float *y, int n) {{ {INDEX} if (i < n) y[i] = 1; }}"
    assert "constants" not in draft(kerf, unused + kernel)


def test_macros_that_only_other_opencl_kernels_need_get_values(kerf):
    first = "kernel void k(global float *y) { y[get_global_id(0)] = 1; }\n"
    other = "kernel void other(global REAL *y) { local REAL row[COLUMNS]; *y = *row; }"
    assert set(draft(kerf, first + other, name="k.cl")["constants"]) == {"REAL", "COLUMNS"}


def test_a_lone_block_that_is_the_whole_problem_is_not_tuned(kerf):
    space = draft(
        kerf,
        """__global__ void reverse(int *d, int n) {
            extern __shared__ int s[];
            s[threadIdx.x] = d[threadIdx.x];
            __syncthreads();
            d[threadIdx.x] = s[n - threadIdx.x - 1];
        }
        int main() {
            const int n = 64;
            int *d;
            cudaMalloc(&d, n * sizeof(int));
            reverse<<<1, n, n * sizeof(int)>>>(d, n);
        }""",
    )
    assert "parameters" not in space
    names = space.get("size", {}) | space.get("constants", {}) | space.get("scalars", {})
    assert evaluate(*space["launches"][0]["block"], names) == 64
    assert evaluate(*shapes(space)["d"], names) == 64


def test_defaults_under_another_s_ifndef_are_kept(kerf):
    defaults = "#ifndef UNROLL\n#define UNROLL 2\n#define KB 24\n#define BINS (KB * 2)\n#endif\n"
    kernel = f"""__global__ void k(int *y, int n) {{
        {INDEX} if (i < n) for (int j = 0; j < 8; j += UNROLL) y[i] = BINS; }}"""
    space = draft(kerf, defaults + kernel)
    assert "UNROLL" in space["parameters"]
    assert space["constants"]["KB"] == 24 and "KB" in space["constants"]["BINS"]


def test_a_tile_fixes_the_block_beside_a_global_id(kerf):
    source = """#define SIDE 16
        kernel void k(global float *y, global const float *x, int n) {
            y[get_global_id(0)] = x[get_group_id(0) * SIDE + get_local_id(0)];
        }"""
    assert draft(kerf, source, name="k.cl")["launches"][0]["block"] == ["SIDE"]


def test_a_template_may_be_given_a_value_of_no_known_type(kerf):
    source = f"""template <class T> __device__ T twice(T x) {{ return 2 * x; }}
        __global__ void k(float *y, int n) {{ {INDEX} if (i < n) y[i] = twice(elsewhere(i)); }}"""
    assert shapes(draft(kerf, source)) == {"y": ["n"]}


def test_indices_into_a_tuned_array_suit_its_smallest_length(kerf):
    source = """#define TILE 128
        __global__ void k(float *y, const int *where, int n) {
            __shared__ float tile[TILE];
            int i = blockIdx.x * TILE + threadIdx.x;
            tile[threadIdx.x] = i;
            __syncthreads();
            y[i] = tile[where[i]];
        }"""
    space = draft(kerf, source)
    assert space["buffers"]["where"]["fill"]["range"] == [0, min(space["parameters"]["TILE"]) - 1]


def test_a_number_that_cannot_be_worked_out_is_pointed_out(kerf):
    (kerf.folder / "k.cu").write_text(
        f"""__global__ void k(float *y, int n, int stride) {{ {INDEX} if (i < n) y[i] = stride; }}
        void run(float *y) {{ int bits = 1024; k<<<4, 256>>>(y, 1024, (1 << bits) / 4); }}"""
    )
    drafted = kerf("init", "k.cu", "-o", "-")
    assert "could not be worked out" in drafted.stderr and "?" not in drafted.stdout
