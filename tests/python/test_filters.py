"""The built-ins as functions, against OpenCV and NumPy."""

import cv2
import numpy as np
import pytest
from skimage import data

import kerf

PHOTO = data.astronaut()[100:160, 200:290]
VIEWS = {
    "colour": PHOTO,
    "one channel": PHOTO[..., 1],
    "every other pixel, upside down": PHOTO[::-2, ::2],
    "floats": PHOTO.astype(np.float32) / 255,
    "grey floats, transposed": (PHOTO[..., 0].astype(np.float32) / 255).T,
}


def assert_close(found, expected, image, float_error):
    assert (found.shape, found.dtype) == (image.shape, image.dtype)
    error = np.abs(found.astype(float) - expected).max()
    assert error <= (1 if image.dtype == np.uint8 else float_error)


@pytest.mark.parametrize("view", VIEWS)
def test_gaussian(view):
    image = VIEWS[view]
    exact = cv2.GaussianBlur(np.ascontiguousarray(image, np.float32), (13, 13), 2)
    assert_close(kerf.gaussian(image, sigma=2), exact, image, 1e-5)


@pytest.mark.parametrize("view", VIEWS)
def test_bilateral(view):
    image = VIEWS[view]
    sigma = 30 if image.dtype == np.uint8 else 30 / 255
    expected = cv2.bilateralFilter(np.ascontiguousarray(image), 11, sigma, 3)
    assert_close(kerf.bilateral(image), expected, image, 2e-3)


@pytest.mark.parametrize(("side", "stride"), [(3, 1), (1, 1), (3, 2)])
def test_conv2d(side, stride):
    random = np.random.default_rng(side)
    images, weights = random.normal(size=(2, 3, 9, 11)), random.normal(size=(4, 3, side, side))
    padded = np.pad(images, [(0, 0), (0, 0), (side // 2,) * 2, (side // 2,) * 2])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side), (2, 3))
    expected = np.einsum("bcyxij,fcij->bfyx", windows[:, :, ::stride, ::stride], weights) + 1
    found = kerf.conv2d(images, weights, np.ones(4), stride=stride, slope=0)
    np.testing.assert_allclose(found, np.maximum(expected, 0), atol=1e-4)


def test_a_filter_tunes_only_when_asked(command):
    kerf.gaussian(PHOTO, 1)
    assert not command.db.exists()
    kerf.gaussian(PHOTO, 1, tune=6)
    assert command.json("query", "gaussian", "--size", "90x60", "--set", "RADIUS=3", "--exact")


@pytest.mark.parametrize(
    ("image", "sigma", "words"),
    [(PHOTO.astype(int), 1, "image has elements"), (PHOTO[0, 0], 1, "shape"), (PHOTO, -1, "sigma")],
)
def test_bad_input_is_named(image, sigma, words):
    with pytest.raises(kerf.Error, match=words):
        kerf.gaussian(image, sigma)
