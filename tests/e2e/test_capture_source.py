"""From a CUDA launch to its source, its space and its patch. A stand-in reports the launch, since
there is no GPU here; tests/gpu captures real ones."""

import json
import re
import subprocess

import pytest
from captures import PROGRAMS, read_space
from harness import BUILD, ROOT
from stored import drafted, sql

KERNEL = """__global__ void scale(float *x, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) x[i] *= GAIN;
}
"""
SCALE = ["_Z5scalePfi", "4", "256", "0", "w4000", "i1000"]


@pytest.fixture(scope="module")
def pretender(tmp_path_factory):
    program = tmp_path_factory.mktemp("pretender") / "pretend_cuda"
    objects = [BUILD / f"preloaded/capture/{name}.o" for name in ("session", "take", "files")]
    objects += (BUILD / "preloaded/base").glob("*.o")
    command = ["cc", "-D_GNU_SOURCE", f"-I{ROOT}", PROGRAMS / "pretend_cuda.c", *objects, "-lm"]
    subprocess.run([*command, "-o", program], check=True)
    return program


@pytest.fixture
def capture(kerf, pretender):
    def run(files, launch):
        for name, contents in files.items():
            (kerf.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (kerf.folder / name).write_bytes(contents.encode())
        return kerf("capture", "-o", "taken", "--source", "src", "--", pretender, *launch).stderr

    return run


def test_flags_come_from_compile_commands(kerf, capture):
    command = 'nvcc -ccbin g++ -DGAIN="(1 + 1)" --options-file more.rsp -gencode arch=x -c a.cu'
    entry = {"directory": str(kerf.folder / "build"), "file": "../src/a.cu", "command": command}
    capture(
        {
            "src/a.cu": '#include "kernel.cuh"\nvoid f() { scale<<<4, 256>>>(0, 0); }\n',
            "src/old/a.cu": KERNEL,
            "lib/kernel.cuh": KERNEL,
            "build/more.rsp": "-I ../lib\r\n--use_fast_math\f-O3",
            "build/compile_commands.json": json.dumps([entry]),
        },
        SCALE,
    )
    space = read_space(kerf, "scale")
    assert space["source"]["cuda"].endswith("/src/a.cu")
    assert space["options"] == ["--use_fast_math", "-DGAIN=(1 + 1)"]
    assert space["launches"][0]["grid"] == ["ceil_div(1000, THREADS_X)"]
    (kerf.folder / "lib/kernel.cuh").unlink()
    assert kerf.json("check", "taken/scale.json")["compiled_for"] == ["cuda"]


def test_templates_structs_and_pointers_in_memory(kerf, capture):
    name = "_ZN3sim6smoothIfLi2EEEv5FieldPKPKT_"
    launch = [name, "3", "32", "0", "w4000,i96,i0,+2000", "t"]
    capture({"src/a.cu": (PROGRAMS / "scenes.cu").read_text()}, launch)
    space = read_space(kerf, "smooth")
    (step,) = space["launches"]
    assert step["kernel"] == "sim::smooth<float, STEP>"
    assert step["args"][0]["struct"][-1] == {"buffer": "out", "offset": 500}
    assert space["buffers"]["out"]["type"] == "f32"
    assert space["buffers"]["bias"]["pointers"] == [{"at": 0, "buffer": "out", "offset_bytes": 0}]
    assert kerf.json("check", "taken/smooth.json")["compiled_for"] == ["cuda"]


def test_a_kernel_with_no_test_of_its_index_gets_no_more_threads(kerf, capture):
    code = KERNEL.replace("if (i < n) ", "").replace("GAIN", "2")
    capture({"src/a.cu": code}, ["_Z5scalePfi", "125", "8", "0", "w4000", "i1000"])
    sizes = read_space(kerf, "scale")["parameters"]["THREADS_X"]
    assert len(sizes) > 3 and all(1000 % size == 0 for size in sizes)


def test_a_kernel_with_neither_source_nor_code_is_refused(kerf, capture):
    assert "give the source with --source" in capture({"src/a.cu": "int x;\n"}, SCALE)
    assert not list((kerf.folder / "taken").iterdir())


# The block's one place stands between « and ».
PATCHED = [
    "int t = «256»; scale<<<(n + t - 1) / t, t>>>(x, n);",
    "dim3 b(«256»), g((n + b.x - 1) / b.x); scale<<<g, b>>>(x, n); scale<<<g, b>>>(x, n);",
    "/* 256 */ int m = 256, t = «256»u; dim3 b{t}; scale<<<ceil_div(n, t), b>>>(x, n);",
    "\n#define THREADS «256»\n dim3 b; b.x = THREADS; scale<<<n / THREADS + 1, b>>>(x, n);",
]
BY_HAND = [
    "scale<<<(n + 255) / 256, 256>>>(x, n);",
    "dim3 b(256); scale<<<(n + 255) / 256, b>>>(x, n);",
    "int t = 256; if (n < 9) t = 32; scale<<<(n + t - 1) / t, t>>>(x, n);",
    "int t = 256; choose(&t); scale<<<(n + t - 1) / t, t>>>(x, n);",
    "int t = 256; scale<<<(n + t - 1) / t, t>>>(x, n); other<<<1, t>>>();",
]


def store_winner(kerf, config):
    with drafted(kerf) as db:
        db.trial(db.problem("scale"), config, 1.0, rank_ms=1.0, reach="any-size", confirmed=1)
    header = kerf("export", "taken/scale.json", "--format", "header").stdout
    sql(kerf.db, "UPDATE spaces SET fingerprint = ?", re.search(r"fingerprint (\w+)", header)[1])
    limits = (f"max_{kind}_{axis} = 1024" for kind in ("block", "grid") for axis in "xyz")
    sql(kerf.db, f"UPDATE devices SET {', '.join(limits)}")
    sql(kerf.db, "UPDATE problems SET size = '{}'")


def program_with(body):
    return f"#define GAIN 2.5f\n{KERNEL}void f(float *x, int n) {{ {body} }}\n".replace(
        "\n", "\r\n"
    )


@pytest.mark.parametrize("body", PATCHED + BY_HAND)
def test_the_patch_changes_a_block_that_one_place_sets(kerf, capture, body):
    before = program_with(body.replace("«", "").replace("»", ""))
    capture({"src/a.cu": before}, SCALE)
    store_winner(kerf, {"THREADS_X": 64})
    said = kerf("export", "taken/scale.json", "--format", "patch", "-o", "winner.patch").stderr
    if body in BY_HAND:
        assert "the block (64) and, for the captured data, the grid (16)" in said
        assert not (kerf.folder / "winner.patch").read_bytes()
        return
    subprocess.run(["git", "apply", "winner.patch"], cwd=kerf.folder, check=True)
    assert "by hand" not in said
    assert (kerf.folder / "src/a.cu").read_bytes().decode() == program_with(
        body.replace("«256»", "64")
    )


def test_a_grid_that_is_rounded_down_is_left_to_the_user(kerf, capture):
    program = program_with("int t = 256; scale<<<n / t, t>>>(x, n);")
    capture({"src/a.cu": program}, ["_Z5scalePfi", "5", "256", "0", "w5120", "i1280"])
    store_winner(kerf, {"THREADS_X": 512})
    assert "the grid (3)" in kerf("export", "taken/scale.json", "--format", "patch").stderr
