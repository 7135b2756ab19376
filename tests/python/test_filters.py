"""The built-ins as functions, against OpenCV and NumPy."""

import cv2
import numpy as np
import pytest
from numeric import convolve, flags
from skimage import data

import kerf

PHOTO = data.astronaut()[100:160, 200:290]
VIEWS = {
    "colour": PHOTO,
    "one channel": PHOTO[..., 1],
    "every other pixel, upside down": PHOTO[::-2, ::2],
    "16 bits": PHOTO.astype(np.uint16) * 257,
    "floats": PHOTO.astype(np.float32) / 255,
    "grey floats, transposed": (PHOTO[..., 0].astype(np.float32) / 255).T,
}


def assert_close(found, expected, image, float_error):
    assert (found.shape, found.dtype) == (image.shape, image.dtype)
    error = np.abs(found.astype(float) - expected).max()
    assert error <= {"uint8": 1, "uint16": 1 + 65535 * float_error}.get(
        image.dtype.name, float_error
    )


@pytest.mark.parametrize("view", VIEWS)
def test_gaussian(view):
    image = VIEWS[view]
    exact = cv2.GaussianBlur(np.ascontiguousarray(image, np.float32), (13, 13), 2)
    assert_close(kerf.gaussian(image, sigma=2), exact, image, 1e-5)


@pytest.mark.parametrize("view", VIEWS)
def test_bilateral(view):
    image = VIEWS[view]
    sigma = {"uint8": 30, "uint16": 30 * 257}.get(image.dtype.name, 30 / 255)
    as_opencv_takes_it = np.ascontiguousarray(image, np.uint8 if sigma == 30 else np.float32)
    expected = cv2.bilateralFilter(as_opencv_takes_it, 11, sigma, 3)
    assert_close(kerf.bilateral(image), expected, image, 2e-3)


@pytest.mark.parametrize(
    ("side", "options", "precision"),
    [
        (3, {}, "f32"),
        (1, {"padding": 0}, "tf32"),
        (3, {"stride": 2, "padding": 0, "dilation": 2, "groups": 2}, "f32"),
        (5, {"groups": 4}, "f16"),
    ],
)
def test_conv2d(side, options, precision):
    random = np.random.default_rng(side)
    images = random.normal(size=(2, 4, 9, 11))
    weights = random.normal(size=(8, 4 // options.get("groups", 1), side, side))
    expected = np.maximum(convolve(images, weights, **options) + 1, 0)
    found = kerf.conv2d(images, weights, np.ones(8), slope=0, precision=precision, **options)
    np.testing.assert_allclose(found, expected, atol=1e-4 if precision == "f32" else 2e-2)


def test_a_filter_tunes_only_when_asked(command):
    kerf.gaussian(PHOTO, 1)
    assert not command.db.exists()
    kerf.gaussian(PHOTO, 1, tune=6)
    settings = flags({"RADIUS": 3, "TYPE": "u8", "CHANNELS": 3}, ["90x60"])
    assert command.json("query", "gaussian", *settings, "--exact")


@pytest.mark.parametrize(
    ("image", "sigma", "words"),
    [(PHOTO.astype(int), 1, "image has elements"), (PHOTO[0, 0], 1, "shape"), (PHOTO, -1, "sigma")],
)
def test_bad_input_is_named(image, sigma, words):
    with pytest.raises(kerf.Error, match=words):
        kerf.gaussian(image, sigma)


def test_conv2d_takes_a_layer_s_pairs_and_named_paddings():
    image, ones = np.arange(30, dtype="f").reshape(5, 6), np.ones((2, 2), "f")
    padded = np.pad(image, (0, 1))
    sums = padded[:-1, :-1] + padded[1:, :-1] + padded[:-1, 1:] + padded[1:, 1:]
    assert np.array_equal(kerf.conv2d(image, ones, padding="same"), sums)
    assert np.array_equal(kerf.conv2d(image, ones, padding="valid", stride=(2, 2)), sums[:4:2, ::2])
    with pytest.raises(kerf.Error, match="the same along both axes"):
        kerf.conv2d(image, ones, padding=(1, 2))
