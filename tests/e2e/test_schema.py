"""docs/space.schema.json agrees with the reader."""

import json
import re

import jsonschema
import pytest
from harness import CASES, ROOT
from small_spaces import buffer, write_space

SCHEMA = json.loads((ROOT / "docs/space.schema.json").read_text())
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)
SPACES = [
    path
    for folder in ("spaces", "docs", "tests")
    for path in sorted((ROOT / folder).rglob("*.json"))
    if '"launches": [' in path.read_text()
]


def test_every_space_in_the_repository_is_valid():
    VALIDATOR.check_schema(SCHEMA)
    assert len(SPACES) > 10
    for path in SPACES:
        assert not [e.message for e in VALIDATOR.iter_errors(json.loads(path.read_text()))], path


def test_every_kind_of_argument_is_valid_for_both(kerf):
    plane = {"shape": ["n", 64], "pitch": 128}
    buffers = {"y": buffer("out", "T", **plane), "x": buffer("in", **plane)}
    args = [
        None,
        {"T": 1},
        {"buffer": "x", "offset": 4},
        {"texture": "x", "filter": "linear", "address": "wrap", "normalised": True},
        {"surface": "y", "read": "element"},
        {"tensor_map": "x", "box": [2, 32], "swizzle": 128},
    ]
    keys = {"source": ["k.cu"], "compiler": "nvcc", "tolerance": {"order": "any", "nan": "equal"}}
    keys |= {"buffers": buffers, "constants": {"T": "float"}}
    space = write_space(kerf, "k.cu", "", args, {"cluster": [2], "cooperative": False}, **keys)
    VALIDATOR.validate(json.loads((kerf.folder / space).read_text()))
    kerf("check", space, "--count-only")


def test_the_manual_shows_a_valid_space_and_every_key():
    manual = (ROOT / "docs/spaces.md").read_text()
    VALIDATOR.validate(json.loads(re.search(r"```json\n(.*?)```", manual, re.S)[1]))
    assert [key for key in SCHEMA["properties"] if f"`{key}`" not in manual] == []


@pytest.mark.parametrize(
    "old, new",
    [('"parameters"', '"params"'), ('"f32"', '"float"'), ('"grid"', '"grids"'), ('"in"', '"read"')],
)
def test_both_refuse_a_mistake(kerf, old, new):
    wrong = (CASES / "ragged.json").read_text().replace(old, new)
    assert not VALIDATOR.is_valid(json.loads(wrong))
    (kerf.folder / "wrong.json").write_text(wrong.replace('"ragged.cl', f'"{CASES}/ragged.cl'))
    assert new in kerf("check", "wrong.json", "--count-only", status=2).stderr
