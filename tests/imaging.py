"""Cases for gaussian and bilateral, shared by the tests with and without a GPU."""

import struct
from pathlib import Path

import cv2
import numpy as np
import skimage
from applications import PROGRAMS, run, with_libraries
from harness import BUILD, ROOT
from numeric import assert_all_right, flags, presets_without, write_variant

# IPP rounds a small grey bilateral filter down; OpenCV's own code is the definition.
cv2.ipp.setUseIPP(False)

SIZES = [(1, 1), (3, 2), (37, 19), (1921, 1081)]
BORDERS = {"REFLECT": cv2.BORDER_REFLECT_101, "CLAMP": cv2.BORDER_REPLICATE, "ZERO": 0}


def presets(space):
    """Those of the kernel objective that need no tensor cores."""
    return [preset for preset in presets_without(space, "tensor") if "STREAMS" not in preset]


def photograph(name):
    return cv2.imread(str(Path(skimage.data_dir) / name), cv2.IMREAD_UNCHANGED)


def noise(width, height, channels):
    """Of a contrast that makes the colour weights count."""
    shape = (height, width, channels)
    return np.random.default_rng(1).integers(60, 160, shape, np.uint8)


def raw_bytes(pixels):
    height, width, channels = np.atleast_3d(pixels).shape
    return struct.pack("<3i", width, height, channels) + pixels.tobytes()


def read_raw(path):
    width, height, channels = struct.unpack_from("<3i", data := path.read_bytes())
    return np.frombuffer(data, np.uint8, offset=12).reshape(height, width, channels)


def opencv_gaussian(pixels, RADIUS=8, BORDER="REFLECT", sigma=None, **_):
    side, sigma = 2 * RADIUS + 1, sigma or RADIUS
    plane = pixels.astype(np.float32)
    return np.rint(cv2.GaussianBlur(plane, (side, side), sigma, borderType=BORDERS[BORDER]))


def opencv_bilateral(pixels, RADIUS=5, sigma_spatial=3, sigma_color=30, **_):
    return cv2.bilateralFilter(pixels, 2 * RADIUS + 1, sigma_color, sigma_spatial)


OPENCV = {"gaussian": opencv_gaussian, "bilateral": opencv_bilateral}


def assert_same_picture(found, expected):
    assert np.atleast_3d(found).shape == np.atleast_3d(expected).shape
    errors = np.abs(np.atleast_3d(found).astype(int) - np.atleast_3d(expected))
    assert errors.max() <= 1
    assert np.count_nonzero(errors) <= max(4, errors.size / 1000)


def assert_run_matches_opencv(kerf, space, settings, channels, *args, sizes=SIZES):
    """On a photograph, and on noise at each size."""
    pictures = [photograph("chelsea.png" if channels == 3 else "coins.png")]
    pictures += [noise(*size, channels) for size in sizes]
    (kerf.folder / "in").mkdir(exist_ok=True)
    for index, pixels in enumerate(pictures):
        (kerf.folder / f"in/{index}.raw").write_bytes(raw_bytes(pixels))
    kerf("run", space, "in", "out", *flags(settings), *args)
    for index, pixels in enumerate(pictures):
        found = read_raw(kerf.folder / f"out/{index}.raw")
        assert_same_picture(found, OPENCV[space](pixels, **settings))


# A space and its settings, for each kernel at its usual constants and at unusual ones.
KERNELS = {
    "fused": ("gaussian", {"ALGORITHM": "FUSED", "VECTOR": 1}),
    "fused, zero": ("gaussian", {"ALGORITHM": "FUSED", "RADIUS": 3, "BORDER": "ZERO", "VECTOR": 4}),
    "fused, clamp": (
        "gaussian",
        {"ALGORITHM": "FUSED", "RADIUS": 1, "BORDER": "CLAMP", "VECTOR": 2},
    ),
    "widest gaussian": ("gaussian", {"RADIUS": 32, "BORDER": "ZERO", "sigma": 9.5, "UNROLL": 1}),
    "paired": ("bilateral", {"ALGORITHM": "PAIRED", "RADIUS": 3, "sigma_color": 75}),
    "paired, grey": ("bilateral", {"ALGORITHM": "PAIRED", "RADIUS": 2, "CHANNELS": 1}),
    "widest bilateral": (
        "bilateral",
        {"RADIUS": 16, "sigma_spatial": 7, "UNROLL": 0, "WEIGHTS": "TABLE"},
    ),
}


def assert_kernel_matches_opencv(kerf, case, *args, sizes=SIZES):
    space, settings = KERNELS[case]
    settings = dict(settings)
    channels = settings.pop("CHANNELS", 3 if space == "bilateral" else 1)
    assert_run_matches_opencv(kerf, space, settings, channels, *args, sizes=sizes)


def refused(kerf, *args, **options):
    """The message of a run that must fail as bad input, and change no file."""

    def files():
        return {path: path.read_bytes() for path in kerf.folder.rglob("*") if path.is_file()}

    before = files()
    message = kerf("run", *args, status=2, **options).stderr
    assert files() == before
    return message


LAYOUTS = [
    ("gaussian", "u8", 3),
    ("gaussian", "u8", 4),
    ("gaussian", "u16", 1),
    ("gaussian", "u16", 3),
    ("gaussian", "f32", 4),
    ("bilateral", "u8", 4),
    ("bilateral", "u16", 3),
    ("bilateral", "f32", 1),
]


def bilateral_by_definition(pixels, white, radius):
    """OpenCV's own takes neither 4 channels nor 16 bits."""
    padded = np.pad(pixels.astype(float), [(radius, radius)] * 2 + [(0, 0)], "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, [2 * radius + 1] * 2, (0, 1))
    distances = np.add.outer(*[np.arange(-radius, radius + 1) ** 2] * 2)
    differences = np.abs(windows - pixels[..., None, None]).sum(2, keepdims=True) * 255 / white
    weights = np.exp(-distances / 18 - differences**2 / 1800) * (distances <= radius**2)
    return (weights * windows).sum((3, 4)) / weights.sum((3, 4))


def assert_layout_is_right(kerf, space, sample, channels, trials, *args):
    """Dense beside OpenCV or the definition, and then with pitches beside the C reference."""
    dtype, white = {"u8": ("u1", 255), "u16": ("u2", 65535), "f32": ("f4", 1)}[sample]
    pixels = (np.random.default_rng(1).uniform(0.3, 0.6, (37, 533, channels)) * white).astype(dtype)
    if space == "gaussian":
        expected = np.atleast_3d(cv2.GaussianBlur(pixels.astype("f4"), (5, 5), 2))
    else:
        expected = bilateral_by_definition(pixels, white, 2)
    expected = (expected if white == 1 else np.rint(expected)).astype(dtype)
    variant = write_variant(kerf.folder, space, {"src": pixels}, {"dst": expected})
    settings = {"TYPE": sample, "CHANNELS": channels, "RADIUS": 2}
    assert_all_right(kerf, variant, ["533x37"], 1, *args, *flags(settings))
    settings |= {"src_pitch": 4096, "dst_pitch": 4100 + channels % 2}
    assert_all_right(kerf, space, ["1001x37"], trials, *args, *flags(settings))


def assert_regions_need_no_copy(kerf, space, device):
    program = kerf.folder / "region"
    run("gcc", f"-I{ROOT}", PROGRAMS / "region.c", f"-L{BUILD}", "-lkerf", "-o", program)
    run(program, space, device, env=with_libraries(kerf.env, BUILD))
