"""kerf verify"""

import pytest
from stored import sql
from tempting import COPY, TUNE, served, tempt


def verify(kerf, *words, status=0, env=None):
    answer = kerf.json("verify", "s.json", *words, status=status, env=env)
    assert answer["passed"] == (status == 0)
    return answer["results"]


def test_a_right_winner_passes_and_the_checks_are_listed(kerf):
    tempt(kerf, COPY)
    kerf(*TUNE)
    (result,) = verify(kerf)
    assert (result["role"], result["config"], result["unchecked"]) == ("winner", {"MODE": 1}, "")
    for check in ("signed inputs", "repeated runs", "larger sizes", "races", "stray memory"):
        assert check in result["checked"]


def test_it_says_what_a_missing_checker_leaves_unchecked(kerf):
    tempt(kerf, COPY)
    (result,) = verify(kerf, env={"PATH": "/nonexistent"})
    assert result["role"] == "served" and "is not installed" in result["unchecked"]
    assert not kerf.db.exists()


@pytest.mark.parametrize(
    "body",
    [
        "volatile float unused = x[mode ? i + 1 : 0]; if (i < n) y[i] = x[i];",
        "if (i < n) y[i] = x[i]; if (mode && i) y[0] = x[0] + 1e-6f * x[i % n];",
    ],
    ids=["a stray read", "a race in global memory"],
)
def test_what_only_a_checker_sees_is_a_veto(kerf, body):
    tempt(kerf, body)
    kerf(*TUNE)
    assert served(kerf, "--size", 777) == 1
    (result,) = verify(kerf, status=1)
    assert result["verdict"] == "failed" and "s.cl" in result["message"]
    assert served(kerf, "--size", 777) == 0


def test_a_pin_is_checked_without_tuning(kerf):
    tempt(kerf, "if (i < n) y[i] = mode ? x[i] : fabs(x[i]);")
    said = kerf("verify", "s.json", "--set", "MODE=1", status=1)
    assert "failed" in said.stdout and "vetoed" in said.stderr
    kerf(*TUNE)
    assert served(kerf) == 0


def test_only_repeating_the_run_lifts_a_veto(kerf):
    tempt(kerf, COPY)
    kerf(*TUNE)
    sql(
        kerf.db,
        """INSERT INTO vetoes SELECT space_id, config, device_id, constants, size, judge_id, 0, 0,
           '', 'wrong', 'a driver of the past', 0, 0
           FROM trials JOIN problems ON problem_id = problems.id WHERE config = '{"MODE":1}'""",
    )
    kerf(*TUNE)
    assert served(kerf) == 0
    (result,) = verify(kerf, "--set", "MODE=1")
    assert result["vetoes_lifted"] == 1 and served(kerf) == 1
