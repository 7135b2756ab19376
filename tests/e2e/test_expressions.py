"""The evaluator agrees with Python on seeded random expressions."""

import json
import math
import random

import pytest
from harness import CASES

CONSTANTS = {"a": 7, "b": -3, "x": 2.5}
SCOPE = CONSTANTS | {name: getattr(math, name) for name in ("ceil", "floor", "sqrt", "log2")}
OPERATORS = "+ - * / // % ** & | ^ << >> < <= > >= == != and or"
FORMS = [
    *(f"{{}} {operator} {{}}" for operator in OPERATORS.split()),
    *(f"{name}({{}})" for name in ("abs", "int", "float", "round", "ceil", "floor", "sqrt")),
    *("-{}", "~{}", "not {}", "({})", "({})", "{} if {} else {}", "{} < {} <= {}", "log2({})"),
    *("min({}, {})", "max([{}, {}, {}])", "{} in [{}, 1]", "{} not in ({}, 2)", "[{}, {}][-1]"),
    *("sum(i * ({}) for i in range(4) if i != 2)", "len(range(({}) % 9, 20, 3))"),
]


def expression(rng, depth):
    """Parts are joined without brackets, so that precedence is tested too."""
    if depth == 0:
        return rng.choice([*CONSTANTS, "0", "1", "2", "3", "10", "0.5", "1e1", "True"])
    form = rng.choice(FORMS)
    return form.format(*(expression(rng, rng.randrange(depth)) for _ in range(form.count("{}"))))


def sample(rng):
    """An expression and its value, which is None if Python raises an arithmetic error."""
    while True:
        source = expression(rng, 4)
        if source.count("**") + source.count("<<") > 1:  # it might pass 64 bits
            continue
        try:
            value = eval(source, dict(SCOPE))
        except (SyntaxError, TypeError, OverflowError):
            continue
        except (ZeroDivisionError, ValueError):
            return source, None
        if not isinstance(value, complex) and abs(value) < 2**53:
            return source, value


def evaluate(kerf, sources, status=0):
    space = json.loads((CASES / "ragged.json").read_text())
    space["source"] = str(CASES / "ragged.cl")
    space["constants"] = CONSTANTS
    space["parameters"] |= {f"E{i}": f"[{source}]" for i, source in enumerate(sources)}
    (kerf.folder / "e.json").write_text(json.dumps(space))
    run = kerf("query", "e.json", "--json", status=status)
    return run.stderr if status else json.loads(run.stdout)["config"]


@pytest.mark.parametrize("seed", range(4))
def test_it_agrees_with_python(kerf, seed):
    rng = random.Random(seed)
    samples = [sample(rng) for _ in range(600)]
    valid = [(source, value) for source, value in samples if value is not None]
    for batch in (valid[i : i + 60] for i in range(0, len(valid), 60)):
        found = evaluate(kerf, [source for source, _ in batch])
        for i, (source, value) in enumerate(batch):
            assert found[f"E{i}"] == value, source
    for source in [source for source, value in samples if value is None][:5]:
        assert "E0" in evaluate(kerf, [source], status=2), source
