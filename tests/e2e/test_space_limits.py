"""Each limit in docs/spaces.md refuses, under a memory cap; and files as people save them."""

import json
import resource

import pytest

LAUNCH = {"kernel": "k", "block": [1], "grid": [1], "args": ["y"]}
OUTPUT = {"type": "f32", "shape": [4], "role": "out"}
SPACE = {"name": "k", "source": "k.cu", "buffers": {"y": OUTPUT}, "launches": [LAUNCH]}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


def refusal(kerf, space, source="__global__ void k(float *y) {}", options=("--count-only",)):
    (kerf.folder / "k.cu").write_text(source)
    (kerf.folder / "k.json").write_text(space if isinstance(space, str) else json.dumps(space))
    return kerf("check", "k.json", *options, status=2, preexec_fn=cap).stderr


def many(count, value):
    return {f"n{i}": value for i in range(count)}


def repeats(depth, passes):
    return [{"repeat": passes, "steps": repeats(depth - 1, passes)}] if depth else [LAUNCH]


DOUBLING = {"n0": 1} | {f"n{i + 1}": f"n{i} + n{i}" for i in range(60)}
TOO_MUCH = {
    "parameters": ({"parameters": many(65, [1])}, "limit of 64"),
    "constants": ({"constants": many(65, 1)}, "limit is 64"),
    "scalars": ({"scalars": many(65, 1)}, "limit is 64"),
    "buffers": ({"buffers": many(65, OUTPUT)}, "limit is 64"),
    "values": ({"parameters": {"P": "range(65536)"}}, "limit is 65535"),
    "sizes": ({"size": many(9, 1)}, "limit is 8"),
    "axes": ({"buffers": {"y": OUTPUT | {"shape": [1] * 9}}}, "limit of 8"),
    "lets": ({"let": many(257, 1)}, "limit is 256"),
    "defines": ({"launches": [LAUNCH | {"defines": many(257, 1)}]}, "limit is 256"),
    "list": ({"constraints": [1] * 4097}, "limit is 4096"),
    "repeat depth": ({"launches": repeats(5, 1)}, "limit of 4"),
    "operations": ({"launches": repeats(4, 1000)}, "100000 operations"),
    "sources": (
        {"launches": [LAUNCH | {"source": "./" * i + "k.cu"} for i in range(17)]},
        "limit of 16",
    ),
    "folders": ({"include": ["."] * 65}, "limit is 64"),
    "options": ({"options": ["-w"] * 129}, "limit is 128"),
    "file": ({"description": "x" * 4_000_000}, "4 MB"),
    "expression bytes": ({"constraints": ["1" + " " * 500_000]}, "500000 bytes"),
    "terms": ({"let": DOUBLING}, "200000 terms"),
    "levels": ({"constraints": ["(" * 100_000 + "1" + ")" * 100_000]}, "limit of 100"),
    "list items": ({"parameters": {"P": "range(10**12)"}}, "4000000"),
}


@pytest.mark.parametrize("limit", TOO_MUCH)
def test_a_space_past_a_limit_is_refused(kerf, limit):
    changes, cause = TOO_MUCH[limit]
    assert cause in refusal(kerf, SPACE | changes)


@pytest.mark.parametrize("name", ["device.l2_bytes", "for"])
def test_a_space_cannot_take_a_name_that_is_kerfs(kerf, name):
    for changes in {"let": {name: 1}}, {"launches": [repeats(1, 2)[0] | {"index": name}]}:
        assert "a name is made of" in refusal(kerf, SPACE | changes)


def test_deep_json_is_refused(kerf):
    assert "64" in refusal(kerf, "[" * 1_000_000)


def test_a_large_source_is_refused(kerf):
    assert "16 MB" in refusal(kerf, SPACE, " " * 16_000_001)


def test_a_directive_full_of_comments_does_not_delay_a_refusal(kerf):
    source = "#define A" + " /*\n*/" * 1_000_000 + '\n#include "big.h"'
    (kerf.folder / "big.h").write_text(" " * 11_000_000)
    assert "16 MB" in refusal(kerf, SPACE, source)


@pytest.mark.parametrize("depth, copies, cause", [(70, 1, "limit of 64"), (40, 2, "16 MB")])
def test_deep_or_multiplying_headers_are_refused(kerf, depth, copies, cause):
    for i in range(depth):
        (kerf.folder / f"{i}.h").write_text(f'#include "{i + 1}.h"\n' * copies)
    assert cause in refusal(kerf, SPACE, '#include "0.h"')


@pytest.mark.parametrize(
    "start, cause",
    [
        (b"\x02\0\xff\xff\xff\xff", "longer than 65535"),
        (b"\x01\0\x30\0" + b"{'descr':'<f4','shape':(1,1,1,1,1,1,1,1,4)}".ljust(48), "8 axes"),
        (b"\x01\0\x30\0" + b"{'descr':'<f4','shape':(999999999999,)}".ljust(48), "its shape is"),
    ],
)
def test_an_npy_header_past_a_limit_is_refused(kerf, start, cause):
    (kerf.folder / "y.npy").write_bytes(b"\x93NUMPY" + start)
    space = SPACE | {"reference": {"expected": {"y": {"file": "y.npy"}}}}
    assert cause in refusal(kerf, space, options=())


def test_a_bom_crlf_and_accents_are_read(kerf):
    folder = kerf.folder / "mes données"
    folder.mkdir()
    space = json.dumps(SPACE | {"size": {"w": 1, "h": 1}}, indent=1)
    for name, text in {"k.json": space, "k.cu": "__global__\nvoid k(float *y) {}"}.items():
        (folder / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert kerf.json("check", folder / "k.json", "--size", "19×10")["compiled_for"] == ["cuda"]


@pytest.mark.parametrize("text, cause", [('{"a": 1,\n}', "comma"), ("{\n// why\n}", "comment")])
def test_json_slips_get_their_place_and_cause(kerf, text, cause):
    said = refusal(kerf, text)
    assert cause in said and "line " in said and "column " in said
