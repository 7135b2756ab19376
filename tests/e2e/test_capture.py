"""kerf capture of OpenCL programs, on PoCL."""

import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from captures import build_opencl, copy_sources, left_in, read_space


@pytest.fixture(autouse=True)
def project(kerf):
    copy_sources(kerf.folder)
    for name in ("advect", "scenes"):
        build_opencl(kerf.folder, name)


def capture(kerf, *command, flags=(), **options):
    return kerf("capture", "-o", "taken", *flags, "--", *command, **options)


def run_alone(kerf, *command):
    return subprocess.run(command, cwd=kerf.folder, env=kerf.env, capture_output=True, text=True)


def tune(kerf, name, *flags):
    """Each trial's status."""
    kerf("tune", f"taken/{name}.json", "--budget", "5m", *flags)
    return [row["status"] for row in kerf.rows(name)]


def test_a_program_is_captured_tuned_and_patched(kerf):
    alone = run_alone(kerf, "./advect")
    done = capture(kerf, "sh", "-c", "./advect; exit 3", flags=["--source", "src"], status=3)
    assert done.stdout == alone.stdout
    assert done.stderr.splitlines()[1].split()[2:] == ["100%", "6", "5008", "16"]
    space = read_space(kerf, "advect")
    assert space["parameters"]["THREADS_X"][0] == 16
    assert space["buffers"]["upwind"]["type"] == "i32"

    said = kerf("tune", "taken/advect.json", "--set", "THREADS_X=128").stderr
    assert "verified for the captured data alone" in said
    subprocess.run(["git", "init", "-q"], cwd=kerf.folder, check=True)
    patch = kerf("export", "taken/advect.json", "--format", "patch").stdout
    subprocess.run(["git", "apply"], cwd=kerf.folder, input=patch, text=True, check=True)
    assert "size_t local = 128;" in (kerf.folder / "src/advect.c").read_text()
    build_opencl(kerf.folder, "advect")
    assert run_alone(kerf, "./advect").stdout == alone.stdout


def test_a_capture_is_private_and_needs_nothing_outside_its_folder(kerf):
    capture(kerf, "./advect", flags=["--source", "src"], preexec_fn=lambda: os.umask(0))
    shutil.rmtree(kerf.folder / "src")
    moved = (kerf.folder / "taken").rename(kerf.folder / "far away")
    assert all(path.stat().st_mode & 0o077 == 0 for path in [moved, *moved.rglob("*")])
    assert kerf.tune("far away/advect.json", "--trials", 2)["config"]


def test_the_launch_can_be_chosen_and_an_earlier_capture_stays(kerf):
    capture(kerf, "./advect")
    capture(kerf, "./advect", flags=["--kernel", "advect", "--launch", 4])
    first, fourth = (read_space(kerf, name) for name in ("advect", "advect-2"))
    steps = [space["launches"][0]["args"][3]["f32"] for space in (first, fourth)]
    assert steps == pytest.approx([0.1, 0.4])
    field = np.fromfile(kerf.folder / "taken/advect/field.before", np.float32)
    assert (field == np.arange(5000) % 17).all()
    assert set(tune(kerf, "advect-2", "--trials", 2)) == {"ok"}


@pytest.mark.parametrize(
    ("scene", "name"),
    [
        ("driver_chooses", "twice"),
        ("aliases", "aliases"),
        ("local_memory", "staged"),
        ("tiles", "transpose"),
        ("image", "sample"),
    ],
)
def test_each_kind_of_launch_tunes_with_no_edit(kerf, scene, name):
    assert capture(kerf, "./scenes", scene).stdout == f"{scene}\n"
    statuses = tune(kerf, name, "--trials", 3)
    assert len(statuses) >= 3 and set(statuses) == {"ok"}


def test_a_program_built_from_a_binary_tunes_its_launch_shape(kerf):
    assert "only its launch shape" in capture(kerf, "./scenes", "from_binary").stderr
    assert read_space(kerf, "twice")["compiler"] == "none"
    assert tune(kerf, "twice", "--set", "THREADS_X=8") == ["ok"]


def test_aliases_share_one_buffer(kerf):
    capture(kerf, "./scenes", "aliases")
    space = read_space(kerf, "aliases")
    assert list(space["buffers"]) == ["part"]
    assert space["launches"][0]["args"][:3] == [{"buffer": "part", "offset": 2048}, "part", None]


def test_a_changed_kernel_is_wrong_for_the_captured_data(kerf):
    capture(kerf, "./scenes", "driver_chooses")
    source = kerf.folder / "taken/twice/twice.cl"
    source.write_text(source.read_text().replace("*= 2", "*= 3"))
    kerf("tune", "taken/twice.json", "--trials", 2, status=1)
    assert {row["status"] for row in kerf.rows("twice")} == {"wrong"}


def test_threads_and_child_processes_are_counted(kerf):
    done = capture(kerf, "sh", "-c", "./scenes threads & ./scenes driver_chooses; wait")
    assert done.stderr.splitlines()[1].split()[3] == "101"
    assert left_in(kerf.folder / "taken") == ["twice", "twice.json"]


def test_a_small_first_launch_gives_way_to_a_larger_one(kerf):
    capture(kerf, "./scenes", "warm_up", "driver_chooses")
    assert read_space(kerf, "twice")["captured"]["launch"] == 2


def test_a_program_that_opens_opencl_itself_is_seen(kerf):
    script = """
from ctypes import *
cl = CDLL("libOpenCL.so.1")
def make(name, *args):
    getattr(cl, name).restype = c_void_p
    return c_void_p(getattr(cl, name)(*args, None))
platform, device = c_void_p(), c_void_p()
cl.clGetPlatformIDs(1, byref(platform), None)
cl.clGetDeviceIDs(platform, c_ulong(0xFFFFFFFF), 1, byref(device), None)
context = make("clCreateContext", None, 1, byref(device), None, None)
queue = make("clCreateCommandQueue", context, device, c_ulong(0))
code = c_char_p(b"kernel void count(global int *x) { x[get_global_id(0)] = 7; }")
program = make("clCreateProgramWithSource", context, 1, byref(code), None)
cl.clBuildProgram(program, 0, None, None, None, None)
kernel = make("clCreateKernel", program, b"count")
memory = make("clCreateBuffer", context, c_ulong(0), c_size_t(256), None)
cl.clSetKernelArg(kernel, 0, c_size_t(8), byref(memory))
cl.clEnqueueNDRangeKernel(queue, kernel, 1, None, byref(c_size_t(64)), None, 0, None, None)
cl.clFinish(queue)
"""
    capture(kerf, sys.executable, "-c", script)
    assert (np.fromfile(kerf.folder / "taken/count/x.after", np.int32) == 7).all()


def test_the_patch_says_what_to_change_by_hand(kerf):
    capture(kerf, "./scenes", "local_memory", flags=["--source", "src"])
    kerf("tune", "taken/staged.json", "--set", "THREADS_X=128")
    done = kerf("export", "taken/staged.json", "--format", "patch")
    assert done.stdout == ""
    assert "by hand" in done.stderr and "local size (128)" in done.stderr
    assert "512 bytes of local memory" in done.stderr


@pytest.mark.parametrize(
    ("scene", "flags", "cause"),
    [
        ("nothing", [], "launched no kernel"),
        ("offset", [], "global work offset"),
        ("shared_virtual_memory", [], "argument 1: it is an SVM pointer"),
        ("idle", [], "changed no buffer"),
        ("warm_up", ["--kernel", "thrice"], "no kernel named thrice"),
        ("warm_up small_files warm_up", ["--launch", 2], "a file would be too large"),
        ("warm_up", ["--launch", 5], "it has only 1 launch"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_nothing(kerf, scene, flags, cause):
    done = capture(kerf, "./scenes", *scene.split(), flags=flags)
    assert done.stdout == run_alone(kerf, "./scenes", *scene.split()).stdout
    assert cause in done.stderr
    assert left_in(kerf.folder / "taken") == []


def test_a_program_that_is_killed_leaves_its_whole_captures(kerf):
    done = capture(kerf, "./scenes", "driver_chooses", "crash", status=-signal.SIGKILL)
    assert "ended by a signal" in done.stderr
    assert tune(kerf, "twice", "--trials", 1)[0] == "ok"


def test_ending_kerf_ends_the_program_and_keeps_its_launches(kerf):
    with kerf.start("capture", "-o", "taken", "--", "./scenes", "warm_up", "hang") as process:
        assert process.stdout.readline() == "warm_up\n"
        process.terminate()
        process.communicate(timeout=60)
    assert process.returncode == -signal.SIGTERM
    assert left_in(kerf.folder / "taken") == ["twice", "twice.json"]


def test_another_profiler_is_named(kerf):
    done = capture(kerf, "true", env={"CUDA_INJECTION64_PATH": "/opt/profiler.so"})
    assert "a profiler is attached" in done.stderr


def test_bad_input_runs_nothing(kerf):
    assert "--output" in kerf("capture", "--", "./advect", status=2).stderr
    assert "cannot run ./absent" in capture(kerf, "./absent", status=2).stderr
    done = capture(kerf, "./advect", flags=["--source", "lost"], status=2)
    assert done.stdout == "" and "--source lost" in done.stderr
