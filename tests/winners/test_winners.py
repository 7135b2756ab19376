"""Checks the built-ins' winners in $KERF_DB with whichever checkers this machine can run."""

import json
import shutil
import subprocess

import pytest
from checkers import SANITIZERS, assert_finds_nothing
from harness import BUILD

# An unaligned size and an aligned one, of several blocks. Oclgrind interprets, so its are smaller.
SIZES = {
    "gaussian": (["1301x70", "1500x131"], ["601x19", "1100x9"]),
    "bilateral": (["533x21", "640x9"], ["263x3", "96x13"]),
    "sum_squares": (["700001"], ["20001"]),
    "broadcast_sub": (["1031x5", "4100x3"], ["1031x5", "4100x3"]),
    "conv2d": (["29x19x37x35", "14x6x72x17"], ["3x5x5x3", "6x2x20x3"]),
}


def ask(*args):
    return json.loads(subprocess.check_output([BUILD / "kerf", *args, "--json"]))


def find_winners():
    rows = [row for row in ask("export")["rows"] if row["space"] in SIZES]
    assert rows, "the database holds no winner of a built-in; run kerf tune"
    distinct = {str([row[key] for key in ("space", "constants", "config")]): row for row in rows}
    return list(distinct.values())


def label(row):
    return " ".join([row["space"], "x".join(map(str, row["size"].values())), row["objective"]])


def find_checkers():
    has_cuda = any(device["backend"] == "cuda" for device in ask("devices")["devices"])
    checkers = SANITIZERS if has_cuda and shutil.which("compute-sanitizer") else []
    return checkers + ["oclgrind"] * bool(shutil.which("oclgrind"))


@pytest.mark.parametrize("winner", find_winners(), ids=label)
@pytest.mark.parametrize("checker", find_checkers())
def test_checkers_find_nothing(kerf, winner, checker):
    name = winner["space"]
    sizes = SIZES[name][checker == "oclgrind"]
    assert_finds_nothing(kerf, checker, name, sizes, [winner["config"]], winner["constants"])
