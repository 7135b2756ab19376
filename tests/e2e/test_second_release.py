"""docs/examples/demosaic, through two releases and a customer. PoCL plays three devices."""

import json
import shutil
import subprocess

import numpy as np
import pytest
from applications import EXAMPLES, STRICT, run, with_libraries
from harness import BUILD, CASES, ROOT

LAB, SOLD = {}, {"POCL_MAX_PTHREAD_COUNT": "1"}
CUSTOMER = {"POCL_DEVICES": "basic"}
MANIFEST = ["--manifest", "app/camera.manifest"]
PIPED = ["--objective", "end-to-end"]


@pytest.fixture
def app(kerf):
    shutil.copy(EXAMPLES / "portable.clh", kerf.folder)
    return shutil.copytree(EXAMPLES / "demosaic", kerf.folder / "app")


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def demosaic(mosaic, rounds):
    padded = np.pad(mosaic.astype(int), 1, "reflect")
    across, down = padded[1:-1, :-2] + padded[1:-1, 2:], padded[:-2, 1:-1] + padded[2:, 1:-1]
    corners = padded[:-2, :-2] + padded[:-2, 2:] + padded[2:, :-2] + padded[2:, 2:]
    y, x = np.indices(mosaic.shape)
    green = (x + y) % 2 == 1
    of_row = np.where(green, across // 2, mosaic)
    other = np.where(green, down // 2, corners // 4)
    middle = np.where(green, mosaic, (across + down + 2 * rounds) // 4)
    return np.dstack([np.where(y % 2, other, of_row), middle, np.where(y % 2, of_row, other)])


def test_two_releases(kerf, app):
    camera, own_db = kerf.folder / "camera", kerf.folder / "own.db"
    libraries = [f"-L{BUILD}", "-lkerf", "-lkerf-tune"]
    run("gcc", *STRICT, f"-I{ROOT}/tuner", app / "camera.c", *libraries, "-o", camera)

    def start(device, *args, **options):
        env = with_libraries(kerf.env, BUILD) | device
        return subprocess.run([camera, *args], env=env, capture_output=True, check=True, **options)

    def develop(device, database, rounds):
        """Why the plan was chosen. Its pixels are right, at a size that was not tuned too."""
        for height, width in [(101, 75), (242, 320)]:
            mosaic = np.random.default_rng(1).integers(0, 256, (height, width), np.uint8)
            done = start(device, database, str(width), str(height), input=mosaic.tobytes())
            assert done.stdout == demosaic(mosaic, rounds).astype(np.uint8).tobytes()
        return done.stderr.decode()

    def results(*options):
        rows = kerf.rows("--stale", *options)
        keys = ["fingerprint", "device", "compute_units", "size", "config"]
        return {json.dumps([row[key] for key in keys]) for row in rows}

    for device in [LAB, SOLD]:
        kerf("tune", *MANIFEST, "--trials", 3, "--budget", "10m", env=device)
    shutil.copy(kerf.db, own_db)
    assert develop(SOLD, own_db, False).startswith("tuned on pthread")
    assert "most similar device" in develop(CUSTOMER, own_db, False)
    (kerf.folder / "small.manifest").write_text("demosaic --size 320x242 --objective end-to-end")
    start(CUSTOMER, own_db, kerf.folder / "small.manifest")
    assert develop(CUSTOMER, own_db, False).startswith("tuned on basic")
    first_release = results() | results("--db", own_db)

    edit(app / "demosaic.cl", "(across + down) / 4", "(across + down + 2) / 4")
    edit(app / "demosaic.json", '"ROWS": [1, 4]', '"ROWS": [1, 4], "SPARE": [0, 1]')
    gate = kerf.json("bench", *MANIFEST, "--against", "previous", "--max-slowdown", "300%")
    assert [own["before"]["config"] | {"SPARE": 0} for own in gate["results"]] == [
        own["after"]["config"] for own in gate["results"]
    ]
    assert kerf.json("verify", *MANIFEST, "--carry")["carried"] == 4
    answer = kerf.json("query", "demosaic", "--size", "320x242", *PIPED, env=SOLD)
    assert (answer["match"], answer["carried"], answer["verified_here"]) == ("exact", True, False)
    assert kerf.json("query", "demosaic", "--size", "320x242", *PIPED)["verified_here"]
    assert "carried over" in develop(SOLD, kerf.db, True)
    kerf("tune", *MANIFEST, "--trials", 2, "--budget", "10m")
    assert "carried" not in develop(LAB, kerf.db, True)

    kerf("merge", kerf.db, "--db", own_db)
    assert "most similar device" in develop(CUSTOMER, own_db, True)
    kerf("merge", own_db)
    assert kerf.json("verify", "app/demosaic.json", "--carry")["carried"] == 1
    assert develop(CUSTOMER, kerf.db, True).startswith("tuned on basic")
    assert kerf.json("verify", "demosaic", "--carry")["carried"] == 0
    assert first_release < results()


def test_bands_that_are_not_aligned_get_a_hint(kerf, app):
    edit(app / "demosaic.json", '"align": 2, ', "")
    done = kerf("tune", "app/demosaic.json", "--size", "64x50", *PIPED, "--trials", 1, status=1)
    assert "halo" in done.stdout + done.stderr and '"align"' in done.stdout + done.stderr


def test_a_winner_that_an_edit_breaks_is_not_carried(kerf, app):
    kerf("tune", "app/demosaic.json", "--size", "128x64", "--set", "ROWS=4", "--trials", 1)
    kerf("tune", "app/demosaic.json", "--size", "128x32", "--set", "BLOCK_X=128", "--trials", 1)
    edit(app / "demosaic.cl", "top + ROWS", "top + 1")
    edit(app / "demosaic.json", "[32, 128]", "[32, 64]")
    done = kerf("verify", "app/demosaic.json", "--carry", "--json", status=1)
    assert "no longer has one of its values" in done.stderr
    assert (json.loads(done.stdout)["carried"], json.loads(done.stdout)["not_carried"]) == (0, 2)
    assert kerf.json("query", "app/demosaic.json", "--size", "128x64")["match"] == "default"


def test_tune_tries_the_old_winner_first(kerf, app):
    size = ["app/demosaic.json", "--size", "128x64"]
    old = kerf.tune(*size, "--set", "ROWS=4", "--set", "BLOCK_X=128")["config"]
    edit(app / "demosaic.cl", "corners / 4", "corners >> 2")
    kerf.tune(*size, "--trials", 2, "--strategy", "exhaustive")
    assert old in [row["config"] for row in kerf.rows()]


def test_results_of_0_1_0_are_carried_for_a_device_that_is_not_here(kerf):
    shutil.copy(ROOT / "tests/fixtures/format-1.db", kerf.db)
    (old,) = json.loads(kerf("export", "ragged", "--json").stdout)["rows"]
    cases = shutil.copytree(CASES, kerf.folder / "cases")
    edit(cases / "ragged.cl", "k < (", "k + 0 < (")
    kerf("verify", cases / "ragged.json", "--carry", env=CUSTOMER)
    (new,) = json.loads(kerf("export", "ragged", "--json").stdout)["rows"]
    assert new["carried"] and new["fingerprint"] != old["fingerprint"]
    assert [new[key] for key in ["device", "config", "time_ms"]] == [
        old[key] for key in ["device", "config", "time_ms"]
    ]
