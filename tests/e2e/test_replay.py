"""kerf replay: the search against recorded results."""

import pytest
from caches import BEST, PARAMETERS, cache, save, time_of


@pytest.fixture
def recorded(tmp_path):
    return save(tmp_path / "cache.json", cache())


def keys(visited):
    return [",".join(str(config[name]) for name in PARAMETERS) for config in visited]


@pytest.mark.parametrize("strategy", ["auto", "random", "exhaustive"])
def test_visits_everything_once_failures_too(kerf, recorded, strategy):
    result = kerf.json("replay", recorded, "--strategy", strategy, "--trials", 9999, "--jobs", 4)
    assert sorted(keys(result["visited"])) == sorted(cache()["cache"])
    assert (result["config"], result["time_ms"], result["quality"]) == (BEST, 2, 1)


def test_the_seed_decides_and_more_trials_extend_a_run(kerf, recorded):
    def visited(seed, trials):
        return kerf.json("replay", recorded, "--seed", seed, "--trials", trials)["visited"]

    assert len(visited(1, 20)) == 20
    assert visited(1, 20) == visited(1, 40)[:20] != visited(2, 20)


def test_sees_only_the_times_it_asked_for(kerf, recorded, tmp_path):
    first = kerf.json("replay", recorded, "--trials", 30)["visited"]
    other = save(tmp_path / "other.json", cache(time=lambda c: time_of(c) if c in first else 0.1))
    assert kerf.json("replay", other, "--trials", 30)["visited"] == first


def test_stops_by_itself_and_says_so(kerf, recorded):
    result = kerf.json("replay", recorded)
    assert result["converged"] and result["quality"] == 1
    assert len(result["visited"]) < result["configurations"]
    assert "Stopped early" in kerf("replay", recorded).stdout


@pytest.mark.parametrize("jobs, seconds", [(1, 8 * 0.42), (4, 2 * 0.4 + 4 * 0.02), (8, 0.4 + 0.16)])
def test_jobs_overlap_compiles_and_share_one_device(kerf, recorded, jobs, seconds):
    result = kerf.json("replay", recorded, "--trials", 8, "--jobs", jobs)
    assert result["wall_s"] == pytest.approx(seconds)


def test_a_prior_is_used_where_it_overlaps(kerf, recorded, tmp_path):
    parameters = {"threads": [64, 192, 1024], "tile": [1, 4], "method": ["shared"], "extra": [0, 1]}
    prior = cache("Other", parameters, lambda config: time_of({**config, "unroll": 1}))
    result = kerf.json("replay", recorded, "--trials=1", "--prior", save(tmp_path / "p", prior))
    assert {**result["config"], "unroll": 2} == BEST


def test_an_unrelated_prior_is_skipped_aloud(kerf, recorded, tmp_path):
    prior = save(tmp_path / "p.json", cache("Other", {"depth": [1, 2]}, lambda config: 1))
    assert "skipping the prior" in kerf("replay", recorded, "--trials=5", "--prior", prior).stderr


def test_bad_input(kerf, recorded, tmp_path):
    failures = save(tmp_path / "f.json", cache(time=lambda config: "InvalidConfig"))
    assert "only failures" in kerf("replay", failures, status=2).stderr
    assert "cannot read" in kerf("replay", recorded, "--prior", "none.json", status=2).stderr
    assert "--trials" in kerf("replay", recorded, "--trials", 0, status=2).stderr
