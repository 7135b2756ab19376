"""kerf run on a stream of raw frames."""

import subprocess

import cv2
import numpy as np
import pytest
from imaging import noise, refused

STREAM = ["run", "gaussian", "-", "-", "--set", "radius=2", "--size", "53x21", "--pixel-format"]


def start(kerf, pixel_format):
    return kerf.start(*STREAM, pixel_format, stdin=subprocess.PIPE, text=False)


@pytest.mark.parametrize(
    ("name", "dtype", "channels"),
    [("rgb24", "u1", 3), ("GRAY16", "<u2", 1), ("bgra", "u1", 4), ("grayf32le", "<f4", 1)],
)
def test_frames_come_out_filtered_and_in_order(kerf, name, dtype, channels):
    frames = np.random.default_rng(1).integers(0, 256, (30, 21, 53, channels)).astype(dtype)
    with start(kerf, name) as process:
        out, err = process.communicate(frames.tobytes())
    assert process.returncode == 0, err
    expected = np.stack(
        [np.atleast_3d(cv2.GaussianBlur(own.astype("f"), (5, 5), 2)) for own in frames]
    )
    expected[..., 3:] = frames[..., 3:]
    assert np.abs(np.frombuffer(out, dtype).reshape(frames.shape) - expected).max() < 0.51


def test_a_frame_comes_out_before_the_next_goes_in(kerf):
    frame = noise(53, 21, 3).tobytes()
    with start(kerf, "rgb24") as process:
        for _ in range(3):
            process.stdin.write(frame)
            process.stdin.flush()
            assert len(process.stdout.read(len(frame))) == len(frame)
    assert process.returncode == 0


def test_a_short_last_frame_is_named_and_the_others_are_kept(kerf):
    with start(kerf, "gray") as process:
        out, err = process.communicate(bytes(4 * 53 * 21 + 100))
    assert (process.returncode, len(out)) == (2, 4 * 53 * 21)
    assert b"frame 5 is short: the input ended after 100 of its 1113 bytes" in err


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["-", "-"], "--size 1920x1080 --pixel-format rgb24"),
        (["-", "-", "--size", "4x4", "--pixel-format", "yuv420p"], "yuv420p is not supported"),
        (["-", "-", "--size", "4", "--pixel-format", "gray"], "WIDTHxHEIGHT"),
        (["-", "-", "--size", "60000x60000", "--pixel-format", "gray"], "at most"),
        (["-", "-", "--size", "4x4", "--pixel-format", "gray"], "no frames"),
        (["-", "out.png"], "both -"),
        (["in.png", "out.png", "--size", "4x4"], "for raw frames"),
    ],
)
def test_bad_streams(kerf, args, cause):
    assert cause in refused(kerf, "gaussian", *args, stdin=subprocess.DEVNULL)
