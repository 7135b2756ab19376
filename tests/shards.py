"""What the MPI and Slurm tests share: a cheap space, and the checks on its shards' databases."""

import json

from harness import CASES

STRIDED = CASES / "strided.json"
EXHAUSTIVE = [STRIDED, "--strategy", "exhaustive", "--budget", "10m", "--jobs", "1"]


def trials(kerf, database):
    rows = kerf.rows("--db", database)
    return sorted(json.dumps([row["size"], row["config"], row["status"]]) for row in rows)


def parts(kerf, count):
    found = sorted(kerf.folder.glob("part-*.db"))
    assert [path.name for path in found] == [f"part-{i}.db" for i in range(count)]
    return found


def assert_shards_make_one_run(kerf, count, *options):
    """Each part has work of its own, and merged they equal one exhaustive run."""
    kerf("tune", *EXHAUSTIVE, *options, "--db", "whole.db")
    whole = trials(kerf, "whole.db")
    shares = [trials(kerf, part) for part in parts(kerf, count)]
    assert all(shares)
    assert sorted(trial for share in shares for trial in share) == whole
    kerf("merge", *parts(kerf, count))
    assert trials(kerf, kerf.db) == whole
