"""--shard: by hand, under Open MPI, and in the places that launchers describe."""

import shutil
import subprocess

import pytest
from known_answers import variant
from shards import EXHAUSTIVE, STRIDED, assert_shards_make_one_run, parts, trials

SLURM_JOB = {"SLURM_JOB_ID": "7", "SLURM_PROCID": "2", "SLURM_NTASKS": "4"}
AUTO = ["--shard", "auto", "--db", "part-%s.db"]


@pytest.mark.skipif(not shutil.which("mpirun"), reason="needs Open MPI")
def test_four_mpi_ranks_merge_to_one_exhaustive_run(kerf):
    launcher = ["mpirun", "-n", "4", "--oversubscribe", "--allow-run-as-root", "--bind-to", "none"]
    launcher += ["--mca", "oob_tcp_if_include", "lo"]
    command = [*launcher, kerf.binary, "tune", *EXHAUSTIVE, *AUTO]
    subprocess.run(command, cwd=kerf.folder, env=kerf.env, check=True, timeout=300)
    assert_shards_make_one_run(kerf, 4)

    merged_at = max(row["measured_at"] for row in kerf.rows())
    again = kerf.tune(STRIDED, "--trials", 0)
    assert (again["reused"], sum(again["trials"].values())) == (24, 0)
    (winner,) = kerf.json("export")["rows"]
    assert winner["config"] == again["config"]
    assert winner["measured_at"] >= merged_at


@pytest.mark.parametrize("strategy", ["auto", "random"])
def test_shards_with_one_seed_do_not_overlap(kerf, strategy):
    for index in range(3):
        options = ["--strategy", strategy, "--trials", 12, "--set", "MOST_BLOCKS=60"]
        kerf("tune", STRIDED, *options, "--shard", f"{index}/3", "--db", "part-%s.db")
    shares = [trials(kerf, part) for part in parts(kerf, 3)]
    assert [len(share) for share in shares] == [12, 12, 12]
    assert len(set().union(*shares)) == 36


def test_enough_sizes_are_split_by_size(kerf):
    options = ["--size", 100, "--size", 200, "--size", 300, "--set", "MOST_BLOCKS=3"]
    for index in range(2):
        kerf("tune", *EXHAUSTIVE, *options, "--shard", f"{index}/2", "--db", "part-%s.db")
    sizes = [{row["size"]["n"] for row in kerf.rows("--db", part)} for part in parts(kerf, 2)]
    assert sizes == [{100, 300}, {200}]
    assert_shards_make_one_run(kerf, 2, *options)


def array(task, first, last, step, count):
    numbers = {"ID": task, "MIN": first, "MAX": last, "STEP": step, "COUNT": count}
    return {f"SLURM_ARRAY_TASK_{name}": str(number) for name, number in numbers.items()}


@pytest.mark.parametrize(
    ("place", "index"),
    [
        (array(3, 1, 4, 1, 4), 2),
        (array(20, 0, 30, 10, 4), 2),
        (SLURM_JOB | {"SLURM_STEP_ID": "0"}, 2),
        ({"PMI_RANK": "1", "PMI_SIZE": "2"}, 1),
        ({**array(1, 0, 1, 1, 2), "OMPI_COMM_WORLD_RANK": "1", "OMPI_COMM_WORLD_SIZE": "2"}, 3),
    ],
)
def test_auto_counts_from_zero(kerf, place, index):
    kerf("tune", STRIDED, "--trials", 1, *AUTO, env=place)
    assert [path.name for path in kerf.folder.glob("*.db")] == [f"part-{index}.db"]


@pytest.mark.parametrize(
    ("shard", "place", "remedy"),
    [
        ("auto", {}, "sbatch --array, srun or mpirun"),
        ("auto", SLURM_JOB, "sbatch --array, srun or mpirun"),
        ("auto", SLURM_JOB | {"SLURM_STEP_ID": "4294967290"}, "sbatch --array, srun or mpirun"),
        ("auto", array(5, 0, 5, 1, 3), "evenly spaced"),
        ("4/4", {}, "I from 0 to N-1"),
        ("1", {}, "such as 0/4"),
    ],
)
def test_a_shard_with_no_place_is_refused(kerf, shard, place, remedy):
    assert remedy in kerf("tune", STRIDED, "--shard", shard, env=place, status=2).stderr
    assert not kerf.db.exists()


def test_a_shard_from_before_an_edit_is_pointed_out(kerf):
    for index in range(2):
        space = variant(kerf.folder, "ragged", options=[f"-DEDIT={index}"])
        said = kerf("tune", space, "--trials", 1, "--shard", f"{index}/2", "--db", "part-%s.db")
        assert f"shard {index}/2, into part-{index}.db" in said.stderr
    said = kerf("merge", "part-0.db", "part-1.db").stderr
    assert "part-1.db has another version of ragged" in said and "part-0.db" not in said
