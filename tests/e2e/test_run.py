"""kerf run: files, folders, params files, and what it refuses."""

import json
import os
import resource

import cv2
import numpy as np
import pytest
from harness import ROOT
from imaging import (
    assert_same_picture,
    noise,
    opencv_bilateral,
    opencv_gaussian,
    photograph,
    raw_bytes,
    read_raw,
    refused,
)
from numeric import load_space

PIXELS = noise(37, 19, 3)


@pytest.fixture
def folder(kerf):
    (kerf.folder / "in.raw").write_bytes(raw_bytes(PIXELS))
    return kerf.folder


def copy_of_gaussian():
    return load_space("gaussian") | {"source": str(ROOT / "kernels/gaussian_opencl.cl")}


def test_formats_as_opencv_writes_and_reads_them(kerf, folder):
    colour, grey = photograph("coffee.png")[100:150, 200:261], photograph("camera.png")[:50, :61]
    files = {"a.png": colour, "b.bmp": colour, "c.ppm": colour, "d.PNG": grey, "e.pgm": grey}
    (folder / "in").mkdir()
    for name, pixels in files.items():
        cv2.imwrite(str(folder / "in" / name), pixels)
    cv2.imwrite(str(folder / "in/text.pgm"), grey, [cv2.IMWRITE_PXM_BINARY, 0])
    cv2.imwrite(str(folder / "in/photo.jpg"), colour, [cv2.IMWRITE_JPEG_PROGRESSIVE, 1])
    files["text.pgm"] = grey
    kerf("run", "gaussian", "in", "out")
    for name, pixels in files.items():
        found = cv2.imread(str(folder / "out" / name), cv2.IMREAD_UNCHANGED)
        assert_same_picture(found, opencv_gaussian(pixels))
    assert np.abs(cv2.imread(str(folder / "out/photo.jpg")) - opencv_gaussian(colour)).mean() < 2


@pytest.mark.parametrize("channels", [2, 4])
@pytest.mark.parametrize("space", ["gaussian", "bilateral"])
def test_alpha_is_kept(kerf, folder, space, channels):
    pixels = noise(37, 19, channels)
    (folder / "in.raw").write_bytes(raw_bytes(pixels))
    kerf("run", space, "in.raw", "new/folder/")
    found = read_raw(folder / "new/folder/in.raw")
    expected = opencv_gaussian if space == "gaussian" else opencv_bilateral
    assert_same_picture(found[..., :-1], expected(pixels[..., :-1].copy()))
    assert np.array_equal(found[..., -1], pixels[..., -1])
    assert "alpha" in refused(kerf, space, "in.raw", "out.jpg")


def test_a_bad_image_in_a_folder_costs_only_itself(kerf, folder):
    (folder / "in/inner.png").mkdir(parents=True)
    good = raw_bytes(PIXELS)
    contents = {"a.raw": good[:-1], "b.raw": good, "._b.raw": b"x", "notes.txt": b"x"}
    for name, data in contents.items():
        (folder / "in" / name).write_bytes(data)
    done = kerf("run", "gaussian", "in", "out", "--json", status=2)
    assert "in/a.raw" in done.stderr
    report = json.loads(done.stdout)
    assert [image["output"] for image in report["images"]] == ["out/b.raw"]
    assert report["skipped"] == 1
    assert os.listdir(folder / "out") == ["b.raw"]


def test_an_image_that_the_space_refuses_costs_only_itself(kerf, folder):
    space = copy_of_gaussian()
    space["requires"].append("width % 2 == 0")
    (folder / "even.json").write_text(json.dumps(space))
    (folder / "in").mkdir()
    for name, width in {"a.raw": 36, "b.raw": 37, "c.raw": 36}.items():
        (folder / "in" / name).write_bytes(raw_bytes(noise(width, 19, 1)))
    assert refused(kerf, "even.json", "in", "out", "--set", "radius=33").count("RADIUS is 33") == 1
    said = kerf("run", "even.json", "in", "out", status=2).stderr
    assert "in/b.raw" in said
    assert "width % 2 == 0" in said
    assert sorted(os.listdir(folder / "out")) == ["a.raw", "c.raw"]


def test_no_input_is_overwritten(kerf, folder):
    (folder / "soft.raw").symlink_to("in.raw")
    os.link(folder / "in.raw", folder / "hard.raw")
    for output in ["in.raw", "./in.raw", ".", "soft.raw", "hard.raw", "new/../in.raw"]:
        assert "overwrite" in refused(kerf, "gaussian", "in.raw", output)
    assert "overwrite" in refused(kerf, "gaussian", ".", folder)
    (folder / "out").mkdir()
    (folder / "other.raw").write_bytes(raw_bytes(PIXELS))
    (folder / "out/in.raw").symlink_to("../other.raw")
    assert "other.raw" in refused(kerf, "gaussian", ".", "out")


def test_neither_params_nor_a_data_file_is_overwritten(kerf, folder):
    space = copy_of_gaussian()
    space["buffers"]["src"]["fill"] = {"file": "sample.raw"}
    (folder / "g.json").write_text(json.dumps(space))
    (folder / "sample.raw").write_bytes(raw_bytes(PIXELS))
    (folder / "p.bin").write_text("radius = 2")
    for output in ["sample.raw", "p.bin"]:
        assert "overwrite" in refused(kerf, "g.json", "in.raw", output, "--params", "p.bin")


def test_a_failed_write_leaves_the_old_output(kerf, folder):
    (folder / "in.raw").write_bytes(raw_bytes(noise(2000, 2000, 1)))
    kerf("run", "gaussian", "in.raw", "out.raw")
    (folder / "out.raw").write_bytes(b"old")
    names = sorted(os.listdir(folder))

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, 3_000_000))

    done = kerf("run", "gaussian", "in.raw", "out.raw", status=1, preexec_fn=limit_files)
    assert "cannot write" in done.stderr
    assert (folder / "out.raw").read_bytes() == b"old"
    assert sorted(os.listdir(folder)) == names


def test_params_as_people_type_them(kerf, folder):
    lines = ["\ufeff# mine", "", "Radius=5", "\tSIGMA_SPATIAL = 1.5  # pixels", "sigma_color = 9"]
    (folder / "p.txt").write_bytes("\r\n".join(lines).encode())
    kerf("run", "bilateral", "in.raw", "out.raw", "--params", "p.txt", "--set", "Sigma_Color=70")
    expected = opencv_bilateral(PIXELS, sigma_spatial=1.5, sigma_color=70)
    assert_same_picture(read_raw(folder / "out.raw"), expected)


@pytest.mark.parametrize(
    ("params", "causes"),
    [
        (b"\nsigma_colour = 3", ["p.txt:2", "sigma_colour", "sigma_color"]),
        (b"radius = 2\nRADIUS = 3", ["p.txt:2", "twice"]),
        (b"radius: 2", ["p.txt:1", "name = value"]),
        (b"sigma_color = 2,5", ["p.txt:1", "sigma_color", "2,5"]),
        (b"sigma_color = nan", ["p.txt:1", "sigma_color"]),
        (b"radius =", ["p.txt:1", "RADIUS"]),
        (b"width = 9", ["p.txt:1", "from the image"]),
        (b"block_x = 7", ["p.txt:1", "not among the values of BLOCK_X"]),
        (b"radius = 0", ["RADIUS is 0"]),
        (b"radius = 17", ["RADIUS is 17"]),
        (b"radius = 2.5", ["RADIUS is 2.5"]),
        (b"sigma_spatial = 0", ["sigma_spatial is 0"]),
        (b"sigma_color = -1", ["sigma_color is -1"]),
        ("radius = 2".encode("utf-16"), ["UTF-16"]),
        pytest.param(b"#" * 1_000_001, ["limit"], id="too long"),
    ],
)
def test_bad_params_are_refused_by_name(kerf, folder, params, causes):
    (folder / "p.txt").write_bytes(params)
    message = refused(kerf, "bilateral", "in.raw", "out.raw", "--params", "p.txt")
    assert all(cause in message for cause in causes), message


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["sum_squares", "in.raw", "out.raw"], "not an image filter"),
        (["conv2d", "in.raw", "out.raw"], "not an image filter"),
        (["gausian", "in.raw", "out.raw"], "gaussian"),
        (["gaussian", "missing.png", "out.raw"], "missing.png"),
        (["gaussian", "in.raw", "out.gif"], ".png"),
        (["gaussian", ".", "in.raw"], "folder"),
        (["gaussian", "in.raw", "out.raw", "--set", "border=wrap"], "CLAMP"),
        (["gaussian", "in.raw", "out.raw", "--set", "radius=33"], "RADIUS is 33"),
    ],
)
def test_bad_arguments(kerf, folder, args, cause):
    assert cause in refused(kerf, *args)


def test_an_image_needs_the_sizes_themselves_as_its_shape(kerf, folder):
    space = copy_of_gaussian()
    space["buffers"]["src"]["shape"] = ["(height)", "width", "CHANNELS"]
    (folder / "g.json").write_text(json.dumps(space))
    kerf("check", "g.json", "--count-only")
    space["buffers"]["src"]["shape"] = ["height", "min(width, 16384)", "CHANNELS"]
    (folder / "g.json").write_text(json.dumps(space))
    said = kerf("tune", "g.json", "--image", "in.raw", "--trials", 1, status=2).stderr
    assert "takes no image" in said


def test_the_better_match_of_the_two_objectives_runs(kerf, folder):
    def tune(size, *args):
        kerf("tune", "gaussian", "--size", size, "--trials", 1, *args)

    def run():
        (image,) = kerf.json("run", "gaussian", "in.raw", "out.raw")["images"]
        assert_same_picture(read_raw(folder / "out.raw"), opencv_gaussian(PIXELS))
        return image["match"], image["objective"]

    assert run() == ("default", "kernel")
    assert not kerf.db.exists()
    tune("40x40", "--objective", "end-to-end")
    assert run() == ("nearest-size", "end-to-end")
    tune("37x19")
    assert run() == ("exact", "kernel")
    tune("37x19", "--objective", "end-to-end", "--set", "STREAMS=2", "--set", "BANDS=4")
    assert run() == ("exact", "end-to-end")


def test_a_result_for_the_image_s_own_layout_runs_before_one_for_planes(kerf, folder):
    advice = "--set TYPE=u8 --set CHANNELS=3"
    kerf("tune", "gaussian", "--image", "in.raw", "--trials", 1)
    assert advice in kerf("run", "gaussian", "in.raw", "out.raw").stderr
    kerf("tune", "gaussian", "--image", "in.raw", "--trials", 1, *advice.split())
    done = kerf("run", "gaussian", "in.raw", "out.raw", "--json")
    assert advice not in done.stderr
    assert json.loads(done.stdout)["images"][0]["match"] == "exact"
