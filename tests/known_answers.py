"""The spaces in tests/cases, whose right answers are the same on every back end."""

import json
import shutil

from harness import CASES


def variant(folder, base, source=None, **changes):
    """Writes a case into `folder` with some keys replaced, or removed where they are None."""
    space = json.loads((CASES / f"{base}.json").read_text()) | changes
    for name in ("portable.h", space["source"]["opencl"]):
        if not (folder / name).exists():
            shutil.copy(CASES / name, folder)
    if source:
        (folder / space["source"]["opencl"]).write_text(source)
    path = folder / f"{space['name']}.json"
    path.write_text(json.dumps({key: value for key, value in space.items() if value is not None}))
    return path


def statuses(kerf, name):
    return {row["config"][name]: row["status"] for row in kerf.rows()}


def check_traps(kerf, device):
    result = kerf.tune(CASES / "traps.json", "--device", device, "--run-timeout", "1s", *LONG)
    wrong = dict.fromkeys((2, 6, 7, 8), "wrong")
    others = {0: "ok", 1: "ok", 3: "crashed", 4: "timeout", 5: "compile_error"}
    assert statuses(kerf, "MODE") == wrong | others
    assert result["config"]["MODE"] == 1
    causes = {row["config"]["MODE"]: row["message"] for row in kerf.rows()}
    assert "y[32768] was not written" in causes[2]
    assert "traps.cl" in causes[5] and "22" in causes[5]
    assert "y[77]" in causes[6]
    assert "past the end of y" in causes[7]
    assert "changes x" in causes[8]


def check_inplace(kerf, device):
    result = kerf.tune(CASES / "inplace.json", "--device", device, *LONG)
    assert statuses(kerf, "MODE") == {1: "wrong", 0: "ok"}
    assert result["config"]["MODE"] == 0
    assert result["default_ms"] is None


def check_ragged(kerf, device):
    result = kerf.tune(CASES / "ragged.json", "--device", device, *LONG)
    assert result["config"]["WHOLE_TILES"] == 1 and result["reach"] == "exact-size"
    assert result["time_ms"] <= result["default_ms"]
    exact = kerf.json("query", "ragged", "--device", device)
    assert (exact["match"], exact["config"]) == ("exact", result["config"])
    near = kerf.json("query", "ragged", "--size", 65000, "--device", device)
    assert (near["match"], near["config"]["WHOLE_TILES"]) == ("nearest-size", 0)
    assert near["launches"][0]["grid"][0] == -(-65000 // near["config"]["BLOCK"])


# A budget that a loaded machine does not reach; these runs end when all is tried.
LONG = ("--budget", "10m")

BOX_SOURCE = """#include "portable.h"
__kernel void box(__global int *y, __global const int *x, __global const int *gain, int w, int h) {
    int i = get_global_id(0), sum = 0;
    if (i >= w * h) return;
    for (int row = max(i / w - 2, 0); row <= min(i / w + 2, h - 1); row++)
        sum += x[row * w + i % w] * gain[i % w];
    y[i] = sum;
}
"""


def box_space(folder, halo, in_place=False):
    """A vertical box filter of radius 2, with a stream pipeline."""
    plane = {"type": "i32", "shape": ["h", "w"]}
    target = "t" if in_place else "y"
    launch = {"kernel": "box", "block": [32], "grid": ["ceil_div(w * h, 32)"]}
    launch["args"] = [target, "x", "gain", {"i32": "w"}, {"i32": "h"}]
    buffers = {"x": plane | {"role": "inout" if in_place else "in"}}
    buffers[target] = plane | {"role": "scratch" if in_place else "out"}
    buffers["gain"] = {"type": "i32", "shape": ["w"], "role": "in"}
    return variant(
        folder,
        "ragged",
        BOX_SOURCE,
        name="box",
        size={"w": 300, "h": 101},
        parameters={},
        buffers=buffers,
        launches=[launch] + [{"copy": "t", "to": "x"}] * in_place,
        pipeline={"split": "h", "halo": halo, "streams": [1, 3], "bands": [1, 7, 200]},
    )


def check_pipeline(kerf, device, in_place):
    space = box_space(kerf.folder, 2, in_place)
    result = kerf.tune(space, "--objective", "end-to-end", "--device", device, *LONG)
    assert result["trials"]["ok"] == 6 and result["reach"] == "any-size"
    assert set(result["config"]) == {"STREAMS", "BANDS"}
    assert kerf.tune(space, "--device", device, *LONG)["config"] == {}


def check_seams(kerf, device):
    kerf.tune(box_space(kerf.folder, 1), "--objective", "end-to-end", "--device", device, *LONG)
    assert statuses(kerf, "BANDS") == {1: "ok", 7: "wrong", 200: "wrong"}
    assert all("halo" in row["message"] for row in kerf.rows() if row["status"] == "wrong")
