"""A made-up database with a veto, a tie and a verified range."""

from stored import drafted, sql

SIZE = '{"width":640,"height":480}'


def veto(kerf, config, size, message):
    """Against the space and device of with_evidence()."""
    sql(
        kerf.db,
        "INSERT INTO vetoes SELECT space_id, ?, device_id, constants, ?, 0, 7, 0, '', 'wrong', ?,"
        " 0, 0 FROM problems WHERE default_config IS NOT NULL",
        *(config, size, message),
    )


def with_evidence(kerf):
    """B=1 is the quickest, and is vetoed. B=2 wins, tied with the default, B=3."""
    with drafted(kerf) as db:
        problem = db.problem(default={"B": 3})
        span = '{"width":[1,4096],"height":[1,2160]}'
        checked = {"reach": "any-size", "confirmed": 1, "verified_range": span}
        db.trial(problem, {"B": 1}, 1.0, rank_ms=1.0, **checked)
        db.trial(problem, {"B": 2}, 2.0, rank_ms=2.0, unchecked="signed inputs", **checked)
        db.trial(problem, {"B": 3}, 2.01, rank_ms=2.01, tied=1)
        db.trial(problem, {"B": 4}, 9.0)
    veto(kerf, '{"B":1}', SIZE, "dst[3] is 0")
    return kerf
