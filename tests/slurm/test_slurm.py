"""docs/examples/tune.sbatch and srun, under a real Slurm."""

import os
import re
import subprocess

import pytest
from harness import ROOT, wait_until
from shards import EXHAUSTIVE, assert_shards_make_one_run, trials


@pytest.fixture
def slurm(cluster, kerf):
    env = {**kerf.env, **cluster, "PATH": f"{kerf.binary.parent}:{os.environ['PATH']}"}

    def run(*command):
        return subprocess.check_output(command, cwd=kerf.folder, env=env, text=True, timeout=300)

    return run


def submit(slurm, *options):
    script = ROOT / "docs" / "examples" / "tune.sbatch"
    no_gpu = ["--gres=none", "--cpus-per-task=1"]
    return slurm("sbatch", "--parsable", *no_gpu, script, *EXHAUSTIVE, *options).strip()


def outcomes(slurm, job):
    """Waits for the array, and gives its tasks' states in order."""
    wait_until(lambda: not slurm("squeue", "--noheader"), seconds=300)
    shown = [slurm("scontrol", "show", "job", f"{job}_{task}") for task in range(4)]
    return [re.search(r"JobState=(\w+)", task)[1] for task in shown]


def test_an_array_merges_to_one_exhaustive_run(kerf, slurm):
    assert outcomes(slurm, submit(slurm)) == ["COMPLETED"] * 4
    assert_shards_make_one_run(kerf, 4)


def test_srun_tasks_merge_to_one_exhaustive_run(kerf, slurm):
    slurm("srun", "-n", "4", "kerf", "tune", *EXHAUSTIVE, "--shard", "auto", "--db", "part-%s.db")
    assert_shards_make_one_run(kerf, 4)


def test_a_time_limit_loses_nothing_and_a_requeue_goes_on(kerf, slurm):
    many = ["--set", "MOST_BLOCKS=1000"]
    job = submit(slurm, *many)
    task = f"{job}_2"
    wait_until(lambda: '"ok"' in kerf("export", "--json", "--db", "part-2.db", status=None).stdout)
    # Slurm looks at limits twice a minute, so the task is held still until its turn comes.
    slurm("scancel", "--batch", "--signal=STOP", task)
    slurm("scontrol", "update", f"JobId={task}", "EndTime=now+2")
    assert outcomes(slurm, job) == ["COMPLETED", "COMPLETED", "TIMEOUT", "COMPLETED"]
    log = (kerf.folder / f"kerf-{job}-2.log").read_text()
    assert "DUE TO TIME LIMIT" in log and "the trials so far are stored" in log
    before = trials(kerf, "part-2.db")
    assert 0 < len(before) < 250

    slurm("scontrol", "requeue", task)
    slurm("scontrol", "update", f"JobId={task}", "TimeLimit=10")
    assert outcomes(slurm, job) == ["COMPLETED"] * 4
    assert set(before) < set(trials(kerf, "part-2.db"))
    assert_shards_make_one_run(kerf, 4, *many)
