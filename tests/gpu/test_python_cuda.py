"""The Python package on CuPy's and PyTorch's device arrays. It needs `make python`."""

import sys

import numpy as np
import pytest
from harness import BUILD
from small_spaces import share_environment

sys.path.insert(0, str(BUILD / "site"))
package, kernel_tuner = pytest.importorskip("kerf"), pytest.importorskip("kerf.kernel_tuner")
cupy, torch = pytest.importorskip("cupy"), pytest.importorskip("torch")

N = 1 << 20
# MODE 1 faults, and MODE 2 outlasts its time-out but then ends by itself.
SCALE = """__global__ void scale(float *y, const float *x, float gain, int n) {
    int i = blockIdx.x * BLOCK + threadIdx.x;
    if (MODE == 1) *(volatile float *)(size_t)(n < 0) = 1;
    for (long long start = clock64(); MODE == 2 && !i && clock64() - start < 6e9;) {}
    if (i < n) y[i] = gain * x[i];
}"""


@pytest.fixture(autouse=True)
def environment(kerf, monkeypatch):
    share_environment(kerf, monkeypatch)


def make_scale(modes=(0,)):
    parameters = {"BLOCK": [256], "MODE": modes}
    return package.Kernel(
        SCALE, size="n", parameters=parameters, block="BLOCK", grid="ceil_div(n, BLOCK)"
    )


def test_a_crash_and_a_hang_in_tuning_spare_the_callers_context():
    x, y = cupy.arange(N, dtype="f"), cupy.zeros(N, "f")
    scale = make_scale([0, 1, 2])
    result = scale.tune(y, x, 2, N, reference=lambda x, gain: gain * x, run_timeout=1, budget=300)
    statuses = {trial["MODE"]: trial["status"] for trial in result.trials}
    assert statuses == {0: "ok", 1: "crashed", 2: "timeout"} and not y.any()
    for gain in (2, 3, 4):
        scale(y, x, gain, N)
        assert (y == gain * x).all()


def test_a_call_keeps_its_place_on_a_pytorch_side_stream():
    scale, stream = make_scale(), torch.cuda.Stream()
    x, y = torch.zeros((2, N), device="cuda")
    torch.cuda.synchronize()
    for value in (1, 2, 3):
        with torch.cuda.stream(stream):
            torch.cuda._sleep(50_000_000)
            x.fill_(value)
            scale(y, x, 2, N)
            total = y.sum()
        stream.synchronize()
        assert total == 2 * value * N


def test_a_call_is_captured_in_a_graph():
    scale, graph = make_scale(), torch.cuda.CUDAGraph()
    x, y = torch.ones((2, N), device="cuda")
    scale(y, x, 1, N)
    with torch.cuda.graph(graph):
        scale(y, x, 3, N)
    del scale
    x.fill_(2)
    graph.replay()
    assert (y == 6).all()


@pytest.mark.parametrize("protocol", ["__cuda_array_interface__", "__dlpack__ __dlpack_device__"])
def test_other_libraries_arrays_are_used_in_place(protocol):
    x, y = cupy.arange(N, dtype="f"), cupy.zeros(N, "f")

    def disguise(array):
        disguised = type("Foreign", (), {})()
        vars(disguised).update({name: getattr(array, name) for name in protocol.split()})
        return disguised

    make_scale()(disguise(y), disguise(x), 2, N)
    assert (y == 2 * x).all()


def test_arrays_in_two_places_are_refused():
    with pytest.raises(ValueError, match="x is on the host"):
        make_scale()(cupy.zeros(N, "f"), np.zeros(N, "f"), 2, N)


@pytest.mark.parametrize("name", ["gaussian", "bilateral"])
def test_filters_keep_an_image_on_the_device(name):
    image = np.random.default_rng(0).integers(0, 255, (70, 91, 3), np.uint8)
    expected = getattr(package, name)(image[::2], 2)
    assert np.array_equal(getattr(package, name)(cupy.asarray(image)[::2], 2).get(), expected)
    assert np.array_equal(
        getattr(package, name)(torch.tensor(image).cuda()[::2], 2).cpu(), expected
    )


def test_kernel_tuners_constant_shared_and_texture_memory():
    source = """__constant__ float gain[1];
    texture<float, 2> image;
    __global__ void k(float *y) {
        extern __shared__ float row[];
        row[threadIdx.x] = tex2D(image, threadIdx.x, blockIdx.y);
        y[blockIdx.y * block_size_x + threadIdx.x] = gain[0] * row[threadIdx.x];
    }"""
    image = np.arange(4 * 32, dtype="f").reshape(4, 32)
    results, _ = kernel_tuner.tune_kernel(
        *("k", source, (32, 4), [np.zeros_like(image)], {"block_size_x": [32]}),
        answer=[3 * image],
        cmem_args={"gain": np.float32([3])},
        smem_args={"size": lambda p: 4 * p["block_size_x"]},
        texmem_args={"image": image},
    )
    assert results[0]["time"] > 0
