"""Errors, modes and installations of CUDA on other machines, with stand-ins for its libraries."""

import fcntl
import json
import subprocess
import time

import pytest
from harness import ROOT
from known_answers import LONG, variant
from stand_ins import stand_in_cuda, stand_in_nvrtc

TUNE = ["tune", "broadcast_sub", "--size", "8x8", "--device", "cuda", "--trials", 1, *LONG]
KERNEL = json.loads((ROOT / "spaces/broadcast_sub.json").read_text())["launches"][0]["kernel"]


@pytest.mark.parametrize(
    ("error", "status"),
    [(801, "launch_error"), (900, "launch_error"), (912, "launch_error")]
    + [(702, "timeout"), (700, "crashed")],
)
def test_only_a_sticky_error_is_a_crash(kerf, error, status):
    stand_in_cuda(kerf, KERNEL=KERNEL, STATUS=error, UUID=error)
    (result,) = kerf.json(*TUNE, status=1)["results"]
    assert result["trials"][status] == 1


def test_mps_is_pointed_out(kerf):
    stand_in_cuda(kerf, MPS=1, UUID=1)
    assert kerf(*TUNE).stderr.count("shared through MPS") == 1


def test_an_exclusive_device_is_waited_for(kerf):
    stand_in_cuda(kerf, ONE_CONTEXT=(context := kerf.folder / "context"), UUID=2)
    with context.open("w") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        process = kerf.start(*TUNE)
        time.sleep(2)
        assert process.poll() is None
    said = process.communicate(timeout=600)[1]
    assert process.returncode == 0, said


def compiler_of(kerf, **variables):
    devices = kerf.json("devices", env={k: str(v) for k, v in variables.items()})["devices"]
    return next(device["compiler"] for device in devices if device["backend"] == "cuda")


def test_an_old_nvrtc_on_the_loaders_path_does_not_hide_cuda_homes(kerf):
    stand_in_cuda(kerf)
    stand_in_nvrtc(kerf.folder / "cuda", minor=1)
    stand_in_nvrtc(kerf.folder / "home/lib64", minor=7)
    assert "NVRTC 13.1" in compiler_of(kerf, CUDA_HOME="")
    assert "NVRTC 13.7" in compiler_of(kerf, CUDA_HOME=kerf.folder / "home")


def test_a_driver_that_is_older_than_the_toolkit_is_named_as_the_cause(kerf):
    stand_in_cuda(kerf, DRIVER=11080, UUID=3)
    assert "too new for this driver; update the driver" in kerf(*TUNE, status=1).stderr


@pytest.mark.parametrize(("major", "is_relaxed"), [(11, False), (12, True)])
def test_conv2d_spares_cuda_11_a_barrier_that_it_lacks(major, is_relaxed):
    command = ["cc", "-E", "-xc", "-DCLUSTER_BLOCKS=2", f"-D__CUDACC_VER_MAJOR__={major}"]
    code = subprocess.check_output([*command, ROOT / "kernels/conv2d_store.clh"], text=True)
    assert "barrier.cluster.arrive" in code and (".relaxed" in code) == is_relaxed


WHEELS = "lib/python3.12/site-packages/nvidia"


@pytest.mark.parametrize(
    ("variable", "value", "library", "headers"),
    [
        ("LD_LIBRARY_PATH", "usr/lib/x86_64", "usr/lib/x86_64", ["usr/include"]),
        ("CONDA_PREFIX", "", "lib", ["targets/x86_64-linux/include"]),
        (
            "VIRTUAL_ENV",
            "",
            f"{WHEELS}/cuda_nvrtc/lib",
            [f"{WHEELS}/cuda_runtime/include", f"{WHEELS}/cuda_nvcc/include"],
        ),
        ("LD_LIBRARY_PATH", "app/bin/lib", "app/bin/lib", ["home/include"]),
    ],
)
def test_nvrtc_and_its_headers_are_found_in_each_layout(kerf, variable, value, library, headers):
    root = kerf.folder
    stand_in_nvrtc(root / library, arch=99)
    for folder in headers:
        (root / folder).mkdir(parents=True)
    (root / headers[0] / "cuda_fp16.h").touch()
    space = variant(root, "ragged", "#include <cuda_fp16.h>\n", compiler="nvrtc")
    env = {"CUDA_HOME": str(root / "home"), variable: str(root / value)}
    done = kerf("check", space, "--backend", "cuda", "--arch", "sm_99", env=env, status=None)
    options = [word[2:] for word in done.stderr.split() if word.startswith("-I")]
    assert [(root / folder).resolve() for folder in options] == [root / own for own in headers]
