"""A verdict holds only for what it was reached on, and a name means one version of a space."""

import shutil

import numpy as np
import pytest
from small_spaces import N, Plan, buffer, share_environment
from stored import sql
from tempting import COPY, TUNE, has_no_winner, served, tempt

ONES = np.ones(N, np.float32)


@pytest.mark.parametrize(
    ("head", "options"),
    [
        ('#define OWN "parts/off.h"\n#include OWN', []),
        ("#include <off.h>", ["-I", "parts"]),
        ("#include OWN", ['-DOWN="parts/off.h"']),
    ],
)
def test_an_edit_to_any_header_that_is_read_voids_the_winner(kerf, head, options):
    header = kerf.folder / "parts" / "off.h"
    header.parent.mkdir()
    header.write_text("#define OFF 0\n")
    tempt(kerf, "if (i < n) y[i] = x[i] + mode * OFF;", head=head, options=options)
    kerf(*TUNE)
    assert served(kerf, "--exact") == 1
    header.write_text("#define OFF 1\n")
    assert has_no_winner(kerf)
    kerf(*TUNE)
    assert served(kerf, "--exact") == 0


def test_a_tables_file_is_stored_with_the_space(kerf, monkeypatch):
    table = kerf.folder / "gain.npy"
    np.save(table, np.float32([1]))
    gain = buffer("table", shape=[1], fill={"file": table.name})
    more = [", global float *gain", "gain"]
    tempt(kerf, "if (i < n) y[i] = *gain * x[i];", more=more, buffers={"gain": gain})
    kerf(*TUNE)
    np.save(table, np.float32([3]))
    assert has_no_winner(kerf)
    kerf(*TUNE)
    table.unlink()
    share_environment(kerf, monkeypatch)
    assert Plan("s").run(ONES)[0] == 3


def test_a_looser_past_returns_by_no_road(kerf):
    nearly = "if (i < n) y[i] = x[i] + mode * 1e-3f;"
    tempt(kerf, nearly, tolerance={"abs": 0.1})
    kerf(*TUNE)
    shutil.copy(kerf.db, kerf.folder / "node.db")
    sql(kerf.folder / "node.db", "UPDATE trials SET measured_at = measured_at + 1e6")
    tempt(kerf, nearly, tolerance={"abs": 1e-6})
    assert has_no_winner(kerf)
    kerf(*TUNE, "--trials", 1)
    kerf("merge", "node.db")
    assert served(kerf, "--exact") == 0


@pytest.mark.parametrize(
    ("target", "source"), [("lab.db", "customer.db"), ("customer.db", "lab.db")]
)
def test_the_authors_last_version_survives_merging_and_pruning(kerf, monkeypatch, target, source):
    tempt(kerf, COPY)
    kerf(*TUNE, "--db", "lab.db")
    shutil.copy(kerf.folder / "lab.db", kerf.folder / "customer.db")
    tempt(kerf, "if (i < n) y[i] = 5 * x[i];")
    kerf(*TUNE, "--db", "lab.db")
    kerf("tune", "s", "--size", 512, "--trials", 1, "--db", "customer.db")
    kerf.env["KERF_DB"] = target
    kerf("merge", source)
    kerf("prune")
    share_environment(kerf, monkeypatch)
    assert Plan("s").run(ONES)[0] == 5 and served(kerf, "--exact") == 1
