"""The benchmark against Kernel Tuner needs a GPU, but what it gives Kernel Tuner does not."""

import sys
from types import SimpleNamespace

import pytest
from harness import ROOT
from kernel_tuner.searchspace import Searchspace

sys.path.append(str(ROOT / "tests" / "bench" / "tuning"))
from narrowed import Space  # noqa: E402
from peer import describe_kernel  # noqa: E402
from race import CONTESTS  # noqa: E402

H100 = {
    "backend": "cuda",
    "arch": "sm_90",
    "compute_units": 132,
    "max_threads": 1024,
    "max_shared": 232448,
    "warp_size": 32,
}


@pytest.mark.parametrize("name", CONTESTS)
def test_both_tuners_get_the_same_space(kerf, name):
    space = Space(SimpleNamespace(folder=kerf.folder, device=H100), name, name, *CONTESTS[name])
    given = describe_kernel(space)
    configs = Searchspace(given["tune_params"], given["restrictions"], H100["max_threads"]).list
    assert f": {len(configs)} configurations" in kerf("check", space.path, "--count-only").stdout
    first = dict(zip(given["tune_params"], configs[0], strict=True))
    assert {type(value(first)) for value in given["defines"].values()} == {int, str}
