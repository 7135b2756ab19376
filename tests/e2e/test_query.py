"""Lookups through kerf query."""

import json
import shlex
import shutil

import pytest
from harness import CASES, Kerf
from known_answers import LONG, variant

PARAMETERS = {"WHOLE_TILES": [0], "BLOCK": [64, 128]}


@pytest.fixture(scope="module")
def tuned_database(tmp_path_factory, shared_cache):
    """BLOCK 64 at the size 1024, and 128 at 65536."""
    kerf = Kerf(tmp_path_factory.mktemp("tuned"), shared_cache)
    space = variant(kerf.folder, "ragged", parameters=PARAMETERS)
    for size, block in ((1024, 64), (65536, 128)):
        kerf.tune(space, "--size", size, "--set", f"BLOCK={block}", *LONG)
    return kerf.db


@pytest.fixture
def tuned(kerf, tuned_database):
    shutil.copy(tuned_database, kerf.db)
    return kerf


def gist(answer):
    return answer["match"], answer["stale"], answer["config"]["BLOCK"]


@pytest.mark.parametrize(
    ("size", "match", "block"),
    [(1024, "exact", 64), (1, "nearest-size", 64), (8000, "nearest-size", 64)]
    + [(8400, "nearest-size", 128), ("2^16", "exact", 128), ("1e9", "nearest-size", 128)],
)
def test_the_nearest_size_is_nearest_in_log_space(tuned, size, match, block):
    assert gist(tuned.json("query", "ragged", "--size", size)) == (match, False, block)
    tuned("query", "ragged", "--size", size, "--exact", status=0 if match == "exact" else 3)


def test_a_device_is_found_by_part_of_its_name_or_stood_in_for(tuned):
    name = tuned.rows()[0]["device"]
    assert tuned.json("query", "ragged", "--device", name[2:-1].upper())["match"] == "exact"
    other = tuned.json("query", "ragged", "--device", "Mali-G610")
    assert (other["match"], other["device"]) == ("other-device", name)
    tuned("query", "ragged", "--device", "opencl:63", status=1)


def test_an_answer_meets_the_constraints_at_the_size_asked(tuned):
    constraints = ["BLOCK == 64 or n % BLOCK == 0"]
    space = variant(tuned.folder, "ragged", parameters=PARAMETERS, constraints=constraints)
    assert gist(tuned.json("query", space, "--size", 64000)) == ("nearest-size", False, 128)
    answer = tuned.json("query", space, "--size", 64001)
    assert (answer["config"]["BLOCK"], answer["tuned_size"]) == (64, {"n": 1024})


def test_a_value_taken_out_is_no_longer_served(tuned):
    space = variant(tuned.folder, "ragged", parameters={"WHOLE_TILES": [0], "BLOCK": [64, 32]})
    assert gist(tuned.json("query", space)) == ("nearest-size", False, 64)


def test_another_default_as_the_reference_makes_results_stale(tuned):
    space = variant(tuned.folder, "ragged", parameters=PARAMETERS | {"BLOCK": [32, 64, 128]})
    assert gist(tuned.json("query", space)) == ("exact", True, 128)


def test_an_edited_header_makes_results_stale_and_a_comment_does_not(tuned):
    space = variant(tuned.folder, "ragged", parameters=PARAMETERS)
    header = tuned.folder / "portable.h"
    original = header.read_text()
    commented = "// Two more\n// lines\n" + original.replace("#define ", "  #define /* why */ ")
    header.write_bytes(commented.replace("\n", "\r\n").encode())
    assert gist(tuned.json("query", space)) == ("exact", False, 128)
    header.write_text(original + "#define EXTRA 1\n")
    assert gist(tuned.json("query", space)) == ("exact", True, 128)
    assert "stale" in tuned("query", space, "--exact", status=3).stderr


def test_a_launch_for_the_other_back_end_makes_nothing_stale(tuned):
    (launch,) = json.loads((CASES / "ragged.json").read_text())["launches"]
    twins = [launch | {"when": f"device.backend == '{name}'"} for name in ("cuda", "opencl")]
    for edited, stale in enumerate((False, True)):
        twins[edited]["grid"] = ["ceil_div(n, BLOCK) + 1"]
        space = variant(tuned.folder, "ragged", parameters=PARAMETERS, launches=twins)
        assert gist(tuned.json("query", space)) == ("exact", stale, 128)


def test_query_creates_and_changes_nothing(kerf, tuned_database):
    env = {"KERF_CACHE": str(kerf.folder / "cache")}
    answer = kerf.json("query", "gaussian", "--size", "1920X1080", env=env)
    assert (answer["match"], answer["time_ms"], answer["tuned_size"]) == ("default", None, None)
    assert list(kerf.folder.iterdir()) == []
    before = tuned_database.read_bytes()
    kerf("query", "ragged", "--db", tuned_database, env=env)
    assert tuned_database.read_bytes() == before


def test_defines_stay_text_in_a_shell(kerf):
    awkward = "a b;$(c)'`d`\"*"
    space = variant(kerf.folder, "ragged", constants={"NOTE": awkward}, parameters=PARAMETERS)
    words = shlex.split(kerf("query", space, "--format", "defines").stdout)
    assert words == [f"-DNOTE={awkward}", "-DWHOLE_TILES=0", "-DBLOCK=64"]


def test_a_file_that_is_no_database_is_refused_untouched(kerf):
    kerf.db.write_text("a shopping list\n" * 100)
    for command in ("query", "tune"):
        assert str(kerf.db) in kerf(command, "gaussian", status=2).stderr
    assert kerf.db.read_text() == "a shopping list\n" * 100
