"""The tuning run on an NVIDIA GPU, through CUDA and OpenCL."""

import known_answers
import pytest
from harness import CASES

both_backends = pytest.mark.parametrize("device", ["cuda", "opencl"])


@both_backends
@pytest.mark.parametrize("case", ["traps", "inplace", "ragged", "seams"])
def test_known_answers(kerf, case, device):
    getattr(known_answers, f"check_{case}")(kerf, device)


@both_backends
def test_a_pipeline_in_place(kerf, device):
    known_answers.check_pipeline(kerf, device, in_place=True)


def test_all_takes_each_gpu_once_and_through_cuda(kerf):
    results = kerf.json("tune", CASES / "ragged.json", "--device", "all")["results"]
    assert {result["backend"] for result in results} == {"cuda"}
    assert len({result["device"] for result in results}) == len(results)


def test_hidden_gpus_stay_hidden(kerf):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    done = kerf("tune", CASES / "ragged.json", "--device", "cuda", env=hidden, status=1)
    assert "no device" in done.stderr


def test_two_runs_take_turns(kerf):
    command = ("tune", CASES / "ragged.json", "--device", "cuda", "--json")
    sizes = [word for n in range(1, 9) for word in ("--size", n << 22)]
    runs = [kerf.start(*command, *sizes, "--db", f"{name}.db") for name in "ab"]
    logs = [run.communicate()[1] for run in runs]
    assert [run.returncode for run in runs] == [0, 0]
    assert any("take turns" in log for log in logs)


def test_a_size_too_large_for_the_gpu(kerf):
    done = kerf("tune", CASES / "ragged.json", "--size", "1e12", "--device", "cuda", status=1)
    assert "smaller size" in done.stderr
