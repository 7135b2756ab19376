"""docs/space.schema.json agrees with the reader."""

import json
import re

import jsonschema
import pytest
from harness import CASES, ROOT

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
