"""Checks the built-ins' winners in $KERF_DB with whichever checkers this machine can run."""

import json
import shutil
import subprocess
from collections import defaultdict

import pytest
from checkers import SANITIZERS, assert_finds_nothing
from harness import BUILD

# An unaligned size and an aligned one, of several blocks. Oclgrind interprets, so its are smaller.
SIZES = {
    "gaussian": (["1301x70", "1500x131"], ["601x19", "1100x9"]),
    "bilateral": (["1301x37", "1500x21"], ["263x3", "96x13"]),
    "sum_squares": (["700001"], ["20001"]),
    "broadcast_sub": (["1031x5", "4100x3"], ["1031x5", "4100x3"]),
    "conv2d": (["29x19x37x35", "14x6x72x17"], ["3x5x5x3", "6x2x20x3"]),
}


def ask(*args):
    return json.loads(subprocess.check_output([BUILD / "kerf", *args, "--json"]))


def find_winners():
    groups = defaultdict(list)
    for row in ask("export")["rows"]:
        group = row["space"], *row["constants"].items()
        if row["space"] in SIZES and row["config"] not in groups[group]:
            groups[group].append(row["config"])
    assert groups, "the database holds no winner of a built-in; run kerf tune"
    return groups


def find_checkers():
    has_cuda = any(device["backend"] == "cuda" for device in ask("devices")["devices"])
    checkers = SANITIZERS if has_cuda and shutil.which("compute-sanitizer") else []
    return checkers + ["oclgrind"] * bool(shutil.which("oclgrind"))


WINNERS = find_winners()


@pytest.mark.parametrize("checker", find_checkers())
@pytest.mark.parametrize("group", WINNERS, ids=str)
def test_checkers_find_nothing(kerf, group, checker):
    name, *constants = group
    sizes = SIZES[name][checker == "oclgrind"]
    assert_finds_nothing(kerf, checker, name, sizes, WINNERS[group], dict(constants))
