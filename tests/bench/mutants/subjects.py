"""The kernels that are edited, and the space in which all edits of one compete."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]


@dataclass(frozen=True)
class Edit:
    """A line of edits/NAME.txt, `kind: old ==> new`. The kind `right` keeps the kernel right."""

    line: int
    kind: str
    old: str
    new: str

    def apply(self, source):
        pattern = r"\s+".join(map(re.escape, self.old.split()))
        edited, count = re.subn(pattern, lambda _: self.new, source)
        assert count == 1, f"{self.old!r} is in the source {count} times"
        return edited

    def __str__(self):
        return f"{self.kind}: {self.old} ==> {self.new}"


@dataclass(frozen=True)
class Subject:
    """It is tuned at a round size, as users do, and then asked for at two that they might meet."""

    name: str
    other_sizes: tuple
    tuned_size: str = ""
    config: dict = field(default_factory=dict)

    @property
    def path(self):
        own = HERE / "kernels" / f"{self.name}.json"
        return own if own.exists() else ROOT / "spaces" / f"{self.name}.json"

    def edits(self):
        lines = (HERE / "edits" / f"{self.name}.txt").read_text().splitlines()
        parts = [re.fullmatch(r"(.+?): (.+) ==> ?(.*)", line).groups() for line in lines]
        return [Edit(number, *own) for number, own in enumerate(parts, 1)]


SUBJECTS = [
    Subject("scan", ("777", "300001")),
    Subject("transpose", ("45x77", "701x333")),
    Subject("histogram", ("777", "300001")),
    Subject("matmul", ("45x77x21", "301x333x270")),
    Subject("softmax", ("45x7", "701x333")),
    Subject("stencil", ("45x77", "701x333")),
    Subject("extremes", ("777", "300001")),
    Subject("gaussian", ("45x7", "701x333"), "256x256"),
    Subject("bilateral", ("45x77", "701x333"), "256x256"),
    Subject(
        "sum_squares",
        ("777", "3000001"),
        "65536",
        {"VECTOR": 4, "UNROLL": 2, "BLOCKS": 32, "FINISH": "ATOMIC"},
    ),
    Subject(
        "broadcast_sub", ("45x77", "701x333"), "256x256", {"VECTOR": 2, "ITEMS": 4, "UNROLL": 2}
    ),
    Subject("conv2d", ("21x13x7x9", "77x45x37x35"), "32x32x32x32"),
]


def with_headers(path):
    def contents(match):
        own = path.parent / match[1]
        return with_headers(own if own.exists() else ROOT / "kernels" / match[1])

    return re.sub(r'#include "(.+)"', contents, path.read_text())


def one_configuration(space, wanted):
    chosen = {name: values[0] for name, values in space.get("parameters", {}).items()}
    chosen |= space.get("default", {}) | wanted
    return {name: [value] for name, value in chosen.items()}


def write_space(subject, edits, folder, delay_rounds):
    """EDIT is an edit's line, or 0 for the unchanged kernel: the default, and the slowest."""
    space = json.loads(subject.path.read_text())
    original = with_headers(subject.path.parent / space["source"]["cuda"])
    branches = [f"#elif EDIT == {edit.line}\n{edit.apply(original)}\n" for edit in edits]
    (folder / "edited.cl").write_text(f"#if EDIT == 0\n{original}\n{''.join(branches)}#endif\n")
    (folder / "delay.cl").write_text(with_headers(HERE / "kernels" / "delay.cl"))

    def for_both(name):
        return {"cuda": name, "opencl": name}

    for step in space["launches"]:
        if "source" in step:
            step["source"] = {k: str(subject.path.parent / v) for k, v in step["source"].items()}
    delay = {"when": "EDIT == 0", "kernel": "delay", "source": for_both("delay.cl")}
    delay |= {"block": [1], "grid": [1], "args": [{"i32": delay_rounds}]}
    space["launches"].insert(0, delay)
    space["parameters"] = one_configuration(space, subject.config)
    space |= {"name": f"edited_{subject.name}", "source": for_both("edited.cl")}
    if subject.tuned_size:
        lengths = map(int, subject.tuned_size.split("x"))
        space["size"] = dict(zip(space["size"], lengths, strict=True))
    for key in ("default", "presets", "suites", "pipeline", "prefer"):
        space.pop(key, None)
    return space
