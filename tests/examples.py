"""The example spaces of docs/examples, for the tests on either back end."""

from harness import ROOT

EXAMPLES = ROOT / "docs" / "examples"

# Each with a small, ragged size.
PORTABLE = {
    "reduction/reduction.json": "50001",
    "spmv/spmv.json": "1001x9",
    "stencil/fused.json": "131x77",
    "particles/particles.json": "5001",
}


def assert_none_rejected(kerf, example, *options):
    """Every configuration that `check` counts is tuned, and found right."""
    space = EXAMPLES / example
    count = kerf.json("check", space, "--count-only", *options)["configurations"]
    result = kerf.tune(
        space, "--strategy", "exhaustive", "--trials", 99, "--budget", "9m", *options
    )
    assert {status: n for status, n in result["trials"].items() if n} == {"ok": count}
