"""kerf capture of CUDA programs: one with a static runtime, and CuPy's and PyTorch's."""

import subprocess
import sys

import pytest
from captures import PROGRAMS, left_in, read_space


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    program = tmp_path_factory.mktemp("scenes") / "scenes"
    subprocess.run(["nvcc", "-arch=native", PROGRAMS / "scenes.cu", "-o", program], check=True)
    return program


def capture(kerf, *command, flags=()):
    """What kerf says. The program's output must be as it is without kerf."""
    done = kerf("capture", "-o", "taken", *flags, "--", *command)
    assert done.stdout == subprocess.run(command, capture_output=True, text=True).stdout
    return done.stderr


def tunes(kerf, name):
    kerf("tune", f"taken/{name}.json", "--device", "cuda", "--budget", "60s", "--trials", 4)
    return [row["status"] for row in kerf.rows(name)].count("ok") >= 2


@pytest.mark.parametrize("flags", [[], ["--source", PROGRAMS]], ids=["binary", "source"])
def test_structs_pools_variables_and_pointers_in_memory(kerf, scenes, flags):
    said = capture(kerf, scenes, "pool", flags=flags)
    space = read_space(kerf, "smooth")
    assert ("compiler" in space) == (not flags), said
    roles = sorted(b["role"] for b in space["buffers"].values())
    assert roles == ["in", "inout", "table", "table"]
    assert tunes(kerf, "smooth")


def test_a_launch_from_a_thread_in_a_child_process(kerf, scenes):
    capture(kerf, "sh", "-c", f"'{scenes}' thread; true")
    assert tunes(kerf, "scale")


@pytest.mark.parametrize(("scene", "cause"), [("graph", "CUDA graph"), ("texture", "texture")])
def test_what_cannot_be_captured_is_named(kerf, scenes, scene, cause):
    assert cause in capture(kerf, scenes, scene, flags=["--source", PROGRAMS])
    assert left_in(kerf.folder / "taken") == []


def test_a_cupy_kernel_comes_with_its_source(kerf):
    script = """
import cupy
code = '''extern "C" __global__ void shift(float *y, const float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[i] + STEP;
}'''
x = cupy.arange(100000, dtype="f")
y = cupy.zeros_like(x)
cupy.RawKernel(code, "shift", ("-DSTEP=1.5f",))((3125,), (32,), (y, x, cupy.int32(x.size)))
print(y[-1])
"""
    said = capture(kerf, sys.executable, "-c", script, flags=["--kernel", "shift"])
    assert "-DSTEP=1.5f" in read_space(kerf, "shift").get("options", []), said
    assert tunes(kerf, "shift")


def test_pytorchs_pool_is_copied_once(kerf):
    script = "import torch; x = torch.rand(2, 9999).cuda(); print((x[0] * x[1]).shape)"
    capture(kerf, sys.executable, "-c", script)
    (space,) = (kerf.folder / "taken").glob("*.json")
    assert len(read_space(kerf, space.stem)["buffers"]) == 1
    assert kerf.tune(space, "--device", "cuda", "--budget", "60s", "--trials", 1)["config"]
