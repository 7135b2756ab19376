"""CUDA's types, arguments, launches and second compiler: tuned, and then run as plans."""

import numpy as np
import pytest
from small_spaces import COUNT, N, Plan, PlanError, buffer, share_environment, statuses, write_space

X = np.random.default_rng(1).random(N, np.float32)
INDEX = "int i = blockIdx.x * blockDim.x + threadIdx.x;"
HOST = (
    "#include <iostream>\n#include <vector>\nint main() { std::cout << std::vector<int>(1)[0]; }\n"
)
both_compilers = pytest.mark.parametrize("compiler", ["nvrtc", "nvcc"])


@pytest.fixture(autouse=True)
def environment(kerf, monkeypatch):
    share_environment(kerf, monkeypatch)
    # A plan starts with an empty cache, as on a customer's machine.
    monkeypatch.setenv("KERF_CACHE", str(kerf.folder / "empty"))


def tune(kerf, code, *words, size=(N,), device="cuda", **keys):
    """MODE 0 must be right and MODE 1 wrong. Returns a plan of the winner."""
    file = "k.cu" if device == "cuda" else "k.cl"
    keys.setdefault("parameters", {"MODE": [0, 1]})
    space = write_space(kerf, file, code, **keys)
    kerf("tune", space, "--device", device, "--budget", "40s", *words)
    assert statuses(kerf, "MODE") == {0: {"ok"}, 1: {"wrong"}}
    return Plan("s", *size, device=device)


def picture(kind="f32", channels=(), **keys):
    return buffer("in", kind, [2, "n", *channels], **keys)


@both_compilers
def test_a_texture_blends_neighbours(kerf, compiler):
    code = f"""__global__ void k(float *y, cudaTextureObject_t t, int n) {{
        {INDEX} if (i < n) y[i] = tex2D<float>(t, i + 0.5f, 1.0f) + MODE * 9; }}"""
    plan = tune(
        kerf,
        code,
        compiler=compiler,
        size=(N - 3,),
        args=["y", {"texture": "p", "filter": "linear"}, COUNT],
        buffers={"y": buffer("out"), "p": picture(fill="i", pitch="n + 3")},
        reference={"expected": {"y": "i + n / 2"}},
    )
    assert np.allclose(plan.run(np.stack([X, 3 * X]))[:-3], 2 * X[:-3])


def test_bytes_read_as_floats_and_wrap(kerf):
    code = f"""__global__ void k(float *y, cudaTextureObject_t t, int n) {{
        {INDEX} if (i < n) y[i] = 255 * tex2D<float4>(t, 1 + (i + 0.5f) / n, 0.25f).z + MODE; }}"""
    texture = {"texture": "p", "address": "wrap", "normalised": True, "read": "float"}
    plan = tune(
        kerf,
        code,
        args=["y", texture, COUNT],
        buffers={"y": buffer("out"), "p": picture("u8", [4], fill="i % 251")},
        reference={"expected": {"y": "(4 * i + 2) % 251"}},
    )
    pixels = np.random.default_rng(2).integers(0, 256, (2, N, 4), np.uint8)
    assert np.allclose(plan.run(pixels), pixels[0, :, 2])


SURFACES = {
    "cuda": f"""__global__ void k(cudaSurfaceObject_t y, cudaTextureObject_t x, int n) {{ {INDEX}
        for (int row = 0; i < n && row < 2 - MODE; row++)
            surf2Dwrite(2 * tex2D<float>(x, i, row), y, 4 * i, row); }}""",
    "opencl": """kernel void k(write_only image2d_t y, read_only image2d_t x, sampler_t s, int n) {
        int i = get_global_id(0);
        for (int row = 0; i < n && row < 2 - MODE; row++)
            write_imagef(y, (int2)(i, row), 2 * read_imagef(x, s, (int2)(i, row))); }""",
}


@pytest.mark.parametrize("device", SURFACES)
def test_a_surface_is_written(kerf, device):
    plan = tune(
        kerf,
        SURFACES[device],
        device=device,
        args=[{"surface": "y"}, {"texture": "x"}, {"sampler": {}}, COUNT],
        buffers={"y": buffer("out", shape=[2, "n"]), "x": picture(fill="i")},
        reference={"expected": {"y": "2 * i"}},
    )
    rows = np.stack([X, -X])
    assert np.array_equal(plan.run(rows, out=np.zeros_like(rows)), 2 * rows)


TENSOR_COPY = """#include <cuda.h>
__global__ void k(float *y, const __grid_constant__ CUtensorMap map, int n) {
    __shared__ alignas(1024) float tile[2][32];
    __shared__ alignas(8) unsigned long long barrier;
    unsigned to = __cvta_generic_to_shared(tile), bar = __cvta_generic_to_shared(&barrier);
    unsigned done = 0;
    if (threadIdx.x == 0) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1; fence.proxy.async;" ::"r"(bar));
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 256;" ::"r"(bar));
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {%2, 0}], [%3];"
                     ::"r"(to), "l"(&map), "r"(blockIdx.x * 32), "r"(bar) : "memory");
    }
    __syncthreads();
    for (int tries = 0; !done && tries < 100; tries++)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0;"
                     " selp.u32 %0, 1, 0, p; }" : "=r"(done) : "r"(bar) : "memory");
    int i = blockIdx.x * 32 + threadIdx.x; /* the swizzle swaps fours in the second row */
    if (i < n) y[i] = tile[0][threadIdx.x] + tile[1][threadIdx.x ^ (MODE ? 0 : 4)];
}"""


def need_hopper(kerf):
    if "sm_90" not in kerf("devices").stdout + kerf("devices", "--json").stdout:
        pytest.skip("needs compute capability 9.0")


@both_compilers
def test_a_tensor_map_loads_a_swizzled_box(kerf, compiler):
    need_hopper(kerf)
    plan = tune(
        kerf,
        TENSOR_COPY,
        compiler=compiler,
        args=["y", {"tensor_map": "p", "box": [2, 32], "swizzle": 128}, COUNT],
        launch={"block": [32], "grid": ["ceil_div(n, 32)"]},
        buffers={"y": buffer("out"), "p": picture(fill="i", pitch="ceil_div(n, 4) * 4")},
        reference={"expected": {"y": "2 * i + n"}},
    )
    assert np.allclose(plan.run(np.stack([X, 3 * X])), 4 * X)


def test_a_cluster_shares_memory(kerf):
    need_hopper(kerf)
    code = f"""#include <cooperative_groups.h>
    __global__ void k(float *y, const float *x, int n) {{
        __shared__ float next[64];
        auto cluster = cooperative_groups::this_cluster();
        {INDEX} int other = (cluster.block_rank() ^ 1) * 64 + i - cluster.block_rank() * 64;
        next[threadIdx.x] = other < n ? x[other] : 0;
        cluster.sync();
        float own = *cluster.map_shared_rank(next + threadIdx.x, cluster.block_rank() ^ !MODE);
        cluster.sync();
        if (i < n) y[i] = own + (cluster.num_blocks() != BLOCKS); }}"""
    plan = tune(
        kerf,
        code,
        parameters={"MODE": [0, 1], "BLOCKS": [2, 16]},
        launch={"cluster": ["BLOCKS"], "grid": ["ceil_div(n, 64 * BLOCKS) * BLOCKS"]},
        reference={"expected": {"y": "i"}},
    )
    assert np.array_equal(plan.run(X), X)


@both_compilers
def test_a_cooperative_grid_synchronises(kerf, compiler):
    code = f"""#include <cooperative_groups.h>
    __global__ void k(float *y, const float *x, float *spare, int n) {{
        {INDEX} int step = gridDim.x * 64;
        for (int j = i; j < n; j += step) spare[j] = x[j];
        cooperative_groups::this_grid().sync();
        for (int j = i; j < n; j += step) y[j] = spare[MODE ? j : n - 1 - j]; }}"""
    plan = tune(
        kerf,
        code,
        compiler=compiler,
        args=["y", "x", "spare", COUNT],
        launch={"cooperative": True, "grid": [8]},
        buffers={"y": buffer("out"), "x": buffer("in", fill="i"), "spare": buffer("scratch")},
        reference={"expected": {"y": "n - 1 - i"}},
    )
    assert np.array_equal(plan.run(X), X[::-1])


def test_a_cooperative_grid_that_is_too_large_costs_only_its_trial(kerf):
    code = (
        f"__global__ void k(float *y, const float *x, int n) {{ {INDEX} if (i < n) y[i] = x[i]; }}"
    )
    launch = {"cooperative": True, "grid": ["GRID"]}
    space = write_space(kerf, "k.cu", code, launch=launch, parameters={"GRID": [N // 64, 10**6]})
    kerf("tune", space, "--device", "cuda")
    assert statuses(kerf, "GRID") == {N // 64: {"ok"}, 10**6: {"launch_error"}}


@both_compilers
def test_instructions_of_sm_90a(kerf, compiler):
    need_hopper(kerf)
    code = f"""__global__ void k(float *y, const float *x, int n) {{
        asm volatile("wgmma.fence.sync.aligned; wgmma.commit_group.sync.aligned;");
        {INDEX} if (i < n) y[i] = x[i] + MODE;
    #ifndef __CUDA_ARCH_FEAT_SM90_ALL
    #error not for sm_90a
    #endif
    }}"""
    launch = {"block": [128], "grid": ["ceil_div(n, 128)"]}
    assert np.array_equal(tune(kerf, code, launch=launch, compiler=compiler).run(X), X)


@pytest.mark.parametrize(
    "kind, one_and_a_half", [("bf16", 0x3FC0), ("f8e4m3", 0x3C), ("f8e5m2", 0x3E)]
)
def test_small_floats(kerf, kind, one_and_a_half):
    code = f"""#include <cuda_bf16.h>\n#include <cuda_fp8.h>
    __global__ void k(T *y, const T *x, T gain, int n) {{
        {INDEX} if (i < n) y[i] = T(float(x[i]) * float(gain) * (1 + 3 * MODE)); }}"""
    plan = tune(
        kerf,
        code,
        constants={"T": kind},
        args=["y", "x", {"T": -1}, COUNT],
        buffers={"y": buffer("out", "T"), "x": buffer("in", "T", fill="i % 50 / 7")},
        reference={"expected": {"y": "-(i % 50) / 7"}},
    )
    bits = np.full(N, one_and_a_half, np.uint16 if kind == "bf16" else np.uint8)
    sign = 1 << 8 * bits.itemsize - 1
    assert np.array_equal(plan.run(bits, out=np.zeros_like(bits)), bits | sign)


def test_null_and_offset_pointers_in_a_struct(kerf):
    code = f"""struct in {{ const float *bias, *x; }};
    __global__ void k(float *y, in a, int n) {{
        {INDEX} if (i < n) y[i] = a.bias ? 0 : a.x[i - MODE]; }}"""
    plan = tune(
        kerf,
        code,
        args=["y", {"struct": [None, {"buffer": "x", "offset": 3}]}, COUNT],
        buffers={"y": buffer("out"), "x": buffer("in", shape=["n + 3"], fill="i")},
        reference={"expected": {"y": "i + 3"}},
    )
    assert np.array_equal(plan.run(np.concatenate([X[:3], X])), X)


WITH_HOST_CODE = f"""{HOST}constexpr int MODE = 7, SPARE = 0;
namespace taps {{ __constant__ float gain[1]; }}
template <class T> static __global__ void k(T *y, const T *x, int n) {{
    {INDEX} if (i < n) y[i] = taps::gain[0] * x[i] + MODE; }}"""
GAIN = {
    "y": buffer("out"),
    "x": buffer("in", fill="i"),
    "gain": buffer("table", shape=[1], fill=2, symbol="taps::gain"),
}


@pytest.mark.parametrize("options", [[], ["-arch=sm_75"]], ids=["binary", "ptx"])
def test_a_plan_runs_what_nvcc_built_from_the_database(kerf, options):
    launch, reference = {"kernel": "k<float>"}, {"expected": {"y": "2 * i"}}
    keys = {"launch": launch, "buffers": GAIN, "reference": reference, "options": options}
    plan = tune(kerf, WITH_HOST_CODE, constants={"SPARE": 0}, **keys)
    assert np.array_equal(plan.run(X), 2 * X)
    with pytest.raises(PlanError, match="libkerf starts no nvcc"):
        Plan("s", device="cuda", SPARE=1)


def test_scalars_change_inside_a_graph_with_a_texture(kerf):
    cupy = pytest.importorskip("cupy")
    code = f"""__global__ void k(float *y, cudaTextureObject_t t, float gain, int n) {{
        {INDEX} if (i < n) y[i] += gain * tex2D<float>(t, i, 1) + MODE; }}"""
    plan = tune(
        kerf,
        code,
        scalars={"gain": 1},
        args=["y", {"texture": "p"}, {"f32": "gain"}, COUNT],
        buffers={"y": buffer("inout"), "p": picture()},
    )
    y, rows = cupy.zeros(N, cupy.float32), cupy.asarray(np.stack([X, X]))
    cupy.cuda.Device().synchronize()
    stream = cupy.cuda.Stream(non_blocking=True)
    stream.begin_capture()
    for gain in (2, 5):
        plan.set("gain", gain)
        plan.queue([y.data.ptr, rows.data.ptr], stream.ptr)
    graph = stream.end_capture()
    plan.set("gain", 100)
    for _ in range(2):
        graph.launch(stream)
    stream.synchronize()
    assert np.allclose(y.get(), 14 * X)
