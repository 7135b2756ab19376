"""Cases for sum_squares, broadcast_sub and conv2d, shared by the tests with and without a GPU."""

import json

import numpy as np
from harness import ROOT

# For each space and its constants: the smallest size, and sizes that no tile or vector divides.
# conv2d's last size has a multiple of 4 channels and of 4 pixels, which takes the wide copies.
CONV2D_SIZES = ["1x1x1x1", "29x19x37x35", "14x6x72x17"]
AWKWARD = {
    "sum_squares": ("sum_squares", {}, ["1", "7", "70001"]),
    "broadcast_sub": ("broadcast_sub", {}, ["1x1", "1x67", "1031x5"]),
    "conv2d 3/1": ("conv2d", {}, CONV2D_SIZES),
    "conv2d 3/2": ("conv2d", {"STRIDE": 2}, CONV2D_SIZES),
    "conv2d 1/1": ("conv2d", {"KERNEL_SIZE": 1}, CONV2D_SIZES),
    "conv2d 1/2": ("conv2d", {"KERNEL_SIZE": 1, "STRIDE": 2}, CONV2D_SIZES[1:]),
    "conv2d 11/4": ("conv2d", {"KERNEL_SIZE": 11, "STRIDE": 4, "PADDING": 2}, ["45x31x3x19"]),
    "conv2d in groups": (
        "conv2d",
        {"GROUPS": 3, "BATCH": 2, "DILATION": 2, "PADDING": 1, "END_PADDING": 3},
        ["19x11x39x15"],
    ),
}


# conv2d's paths that the presets leave out, or that small shared memory rules out for them.
SMALL_WINOGRAD = {"ALGORITHM": "WINOGRAD", "THREADS": 192, "BLOCK_X": 1, "BLOCK_Y": 16, "TILE_X": 7}
SLICED_POINTWISE = {"KERNEL_SIZE": 1, "THREADS": 128, "BLOCK_Y": 2, "BLOCK_K": 16, "UNROLL": 2}
CLUSTERED_WINOGRAD = {
    "ALGORITHM": "WINOGRAD",
    "THREADS": 384,
    "TILE_X": 13,
    "SPLIT": 4,
    "CLUSTER": 1,
}
CLUSTERED_POINTWISE = SLICED_POINTWISE | {"STAGES": 4, "DEPTH": 16, "SPLIT": 2, "CLUSTER": 1}


def convolve(images, weights, stride=1, padding=None, dilation=1, groups=1, end_padding=None):
    filters, depth, side, _ = weights.shape
    padding = side // 2 * dilation if padding is None else padding
    pads = (padding, padding if end_padding is None else end_padding)
    padded = np.pad(images.astype(float), [(0, 0), (0, 0), pads, pads])
    windows = np.lib.stride_tricks.sliding_window_view(
        padded, [(side - 1) * dilation + 1] * 2, (2, 3)
    )
    windows = windows[:, :, ::stride, ::stride, ::dilation, ::dilation]
    windows = windows.reshape(len(images), groups, depth, *windows.shape[2:])
    sums = np.einsum(
        "bgcyxij,gfcij->bgfyx", windows, weights.reshape(groups, -1, depth, side, side)
    )
    return sums.reshape(len(images), filters, *sums.shape[3:])


def load_space(name):
    return json.loads((ROOT / "spaces" / f"{name}.json").read_text())


def presets_of(name):
    return list(load_space(name)["presets"].values())


def presets_without(name, *starts):
    presets = load_space(name)["presets"]
    return [preset for label, preset in presets.items() if not label.startswith(starts)]


def presets_for_gpus(name):
    """Those that the space's own constants allow."""
    return presets_without(name, "one thread a", "depthwise", "pointwise", "tensor")


def flags(settings, sizes=()):
    sets = [word for name, value in settings.items() for word in ("--set", f"{name}={value}")]
    return sets + [word for size in sizes for word in ("--size", size)]


def assert_all_right(kerf, space, sizes, trials, *args, **options):
    """Runs the presets, then random configurations, and returns what kerf printed."""
    command = ["tune", space, *flags({}, sizes), "--trials", trials, "--budget", "600s", *args]
    done = kerf(*command, "--strategy", "random", "--seed", 1, "--json", **options)
    results = json.loads(done.stdout)["results"]
    assert len(results) == len(sizes)
    for result in results:
        assert {status for status, count in result["trials"].items() if count} == {"ok"}, (
            done.stderr
        )
    return done


def write_variant(folder, name, inputs, expected=None):
    """A copy of a built-in that reads `inputs`, and is judged by `expected` if that is given."""
    space = load_space(name)
    space["name"] = f"{name}_by_{'numpy' if expected else 'c'}"
    for holder in [space, *space["launches"]]:
        for backend, file in holder.get("source", {}).items():
            holder["source"][backend] = str(ROOT / "spaces" / file)

    def save(stem, array):
        np.save(folder / f"{stem}.npy", array)
        return {"file": f"{stem}.npy"}

    for buffer, array in inputs.items():
        space["buffers"][buffer]["fill"] = save(buffer, array)
    if expected:
        files = {buffer: save(f"expected_{buffer}", array) for buffer, array in expected.items()}
        space["reference"] = {"expected": files}
    path = folder / f"{space['name']}.json"
    path.write_text(json.dumps(space))
    return path


def large_squares(n):
    """Values from all of int32, whose sum carries between halves and wraps around."""
    values = np.random.default_rng(1).integers(-(2**31), 2**31, n, dtype=np.int32)
    return {"values": values}, {"total": np.square(values, dtype=np.int64).sum(keepdims=True)}
