"""What kerf run makes of image files, as OpenCV, Pillow and tifffile write and read them."""

import json
import os
import pty
import struct
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from imaging import noise, photograph, raw_bytes, read_raw, refused
from PIL import Image, ImageCms, ImageOps
from PIL.PngImagePlugin import PngInfo

UNCHANGED = ["--set", "sigma=0.001", "--set", "radius=1"]
PIXELS = noise(37, 19, 3)
DEEP = np.random.default_rng(1).integers(0, 65536, (35, 53, 4), np.uint16)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


@pytest.fixture
def folder(kerf):
    (kerf.folder / "in").mkdir()
    return kerf.folder


def test_depth_is_kept(kerf, folder):
    floats = DEEP.astype(np.float32) / 1000 - 3
    files = {"a.png": DEEP, "b.png": DEEP[..., 0], "c.ppm": DEEP[..., :3], "d.tif": DEEP[..., :3]}
    files |= {"e.TIFF": floats[..., 0], "f.tif": PIXELS}
    for name, pixels in files.items():
        cv2.imwrite(str(folder / "in" / name), pixels)
    kerf("run", "gaussian", "in", "out")
    for name, pixels in files.items():
        found = cv2.imread(str(folder / "out" / name), cv2.IMREAD_UNCHANGED)
        expected = cv2.GaussianBlur(pixels.astype(np.float32), (17, 17), 8)
        if pixels is DEEP:
            expected[..., 3] = DEEP[..., 3]
        assert found.dtype == pixels.dtype
        assert np.abs(found - expected).max() < (1e-4 if found.dtype.kind == "f" else 0.6)
    assert "rounded" in kerf("run", "gaussian", "in/b.png", "b.raw", *UNCHANGED).stderr
    assert np.array_equal(read_raw(folder / "b.raw")[..., 0], np.rint(DEEP[..., 0] / 257))


def test_tiffs_of_every_layout(kerf, folder):
    rgb, grey = DEEP[..., :3], DEEP[..., 0]
    files = {
        "tiled": (rgb, rgb, {"tile": (16, 32), "compression": "zlib"}),
        "planes": (np.moveaxis(rgb, 2, 0), rgb, {"planarconfig": "separate", "photometric": "rgb"}),
        "big": (grey, grey, {"byteorder": ">", "bigtiff": True, "rowsperstrip": 4}),
        "inverted": (grey, 65535 - grey, {"photometric": "miniswhite"}),
    }
    for name, (stored, _, options) in files.items():
        tifffile.imwrite(folder / "in" / name, stored, **options)
    for mode in ["P", "1", "CMYK"]:
        picture = Image.fromarray(PIXELS).convert(mode)
        picture.save(folder / "in" / mode, "TIFF", compression="tiff_lzw")
        files[mode] = (None, np.asarray(picture.convert("L" if mode == "1" else "RGB")), None)
    kerf("run", "gaussian", "in", "out", *UNCHANGED)
    for name, (_, expected, _) in files.items():
        assert np.array_equal(tifffile.imread(folder / "out" / name), expected), name


def test_palettes_few_bits_and_inks(kerf, folder):
    picture = Image.fromarray(photograph("coffee.png")[100:133, 200:261])
    files = {
        "a.png": "P",
        "b.png": "1",
        "c.bmp": "P",
        "d.bmp": "1",
        "e.bmp": "RGBA",
        "f.jpg": "CMYK",
    }
    for name, mode in files.items():
        picture.convert(mode).save(folder / "in" / name)
    for name in files:
        kerf("run", "gaussian", f"in/{name}", "out.png", *UNCHANGED)
        found, expected = (
            Image.open(folder / own).convert("RGB") for own in ["out.png", f"in/{name}"]
        )
        assert np.abs(np.asarray(found, int) - np.asarray(expected)).max() <= name.endswith(
            "jpg"
        ), name


@pytest.mark.parametrize("extension", ["jpg", "png", "tif"])
def test_orientation_is_applied_and_the_profile_kept(kerf, folder, extension):
    exif = Image.Exif()
    for orientation in range(1, 9):
        exif[0x112] = orientation
        Image.fromarray(PIXELS).save(
            folder / f"in/{orientation}.{extension}", exif=exif, icc_profile=PROFILE
        )
    for path in (folder / "in").iterdir():
        output = folder / f"out.{['png', 'tif'][int(path.stem) % 2]}"
        kerf("run", "gaussian", path, output, *UNCHANGED)
        found = Image.open(output)
        assert np.array_equal(found, ImageOps.exif_transpose(Image.open(path))), path
        assert found.info["icc_profile"] == PROFILE
        assert found.getexif().get(0x112, 1) == 1
    kerf("run", "gaussian", path, "out.jpg")
    assert Image.open(folder / "out.jpg").info["icc_profile"] == PROFILE
    assert "colour profile" in kerf("run", "gaussian", path, "out.bmp").stderr


def test_a_png_keeps_its_gamma(kerf, folder):
    chunks = PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", 100000))
    Image.fromarray(PIXELS).save(folder / "in.png", pnginfo=chunks)
    kerf("run", "gaussian", "in.png", "out.png")
    assert Image.open(folder / "out.png").info["gamma"] == 1


def test_a_folder_s_images_are_known_by_their_content(kerf, folder):
    files = {"scan": "TIFF", "photo.JFIF": "JPEG", "clear.jpg": "PNG", "a.dat": "BMP"}
    for name, kind in files.items():
        Image.fromarray(noise(9, 7, 4 if kind == "PNG" else 3)).save(folder / "in" / name, kind)
    (folder / "in/notes.txt").write_text("BMW and P3 are no signatures")
    ours, terminal = pty.openpty()
    kerf("run", "gaussian", "in", "out", stderr=terminal, env={"TERM": "xterm"})
    assert b"[######------------------] 1 of 4 images" in os.read(ours, 65536)
    assert {path.name: Image.open(path).format for path in (folder / "out").iterdir()} == files


def test_a_folder_s_notes_come_once_and_name_a_file_left_out(kerf, folder):
    for index, channels in enumerate([3, 1, 3, 1]):
        (folder / f"in/{index}.raw").write_bytes(raw_bytes(noise(9, 7, channels)))
    Image.fromarray(noise(9, 7, 3)).save(folder / "in/a.gif")
    said = kerf("run", "gaussian", "in", "out").stderr
    assert said.count("CHANNELS=3") == said.count("CHANNELS=1") == 1
    assert "1 file in no format that kerf reads, such as in/a.gif" in said


def test_many_images_are_reported_in_order(kerf, folder):
    sizes = np.random.default_rng(1).integers(1, 300, (40, 2))
    for index, size in enumerate(sizes):
        (folder / f"in/{index:02}.raw").write_bytes(raw_bytes(noise(*size, 1)))
    images = json.loads(kerf("run", "gaussian", "in", "out", "--json", *UNCHANGED).stdout)["images"]
    assert [[own["width"], own["height"]] for own in images] == sizes.tolist()
    assert all(
        (folder / own["output"]).read_bytes() == (folder / own["input"]).read_bytes()
        for own in images
    )


def test_pnm_is_scaled_by_its_maximum(kerf, folder):
    (folder / "a.pgm").write_bytes(b"P5 # a comment\r\n3 1\n15\n\x00\x05\x0f")
    kerf("run", "gaussian", "a.pgm", "a.raw", *UNCHANGED)
    assert read_raw(folder / "a.raw").ravel().tolist() == [0, 85, 255]


def png_header(width, height):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + chunk + struct.pack(">I", zlib.crc32(chunk))


def encoded(extension, pixels=PIXELS):
    return cv2.imencode(extension, pixels)[1].tobytes()


def with_a_hole(data):
    return data[: len(data) // 2] + data[len(data) * 3 // 4 :]


BAD_IMAGES = {
    "empty": (b"", "empty"),
    "text": (b"not an image at all", "not a PNG"),
    "short png": (encoded(".png")[:-100], "truncated"),
    "short jpeg": (encoded(".jpg")[:-100], "truncated"),
    "short tiff": (encoded(".tif")[:-100], "truncated"),
    "short bmp": (encoded(".bmp")[:-100], "truncated"),
    "short ppm": (encoded(".ppm")[:-1], "truncated"),
    "short raw": (raw_bytes(PIXELS)[:-1], "37x19x3"),
    "long raw": (raw_bytes(PIXELS) + b"\0", "too long"),
    "damaged png": (with_a_hole(encoded(".png")) + bytes(999), "damaged"),
    "damaged jpeg": (with_a_hole(encoded(".jpg", noise(99, 99, 3))), "damaged"),
    "negative raw": (struct.pack("<3i", -4, 2, 1) + bytes(8), "-4x2"),
    "huge raw": (struct.pack("<3i", 2**31 - 1, 2**31 - 1, 4), "too large"),
    "huge png": (png_header(60000, 60000), "60000x60000 is too large"),
    "huge pgm": (b"P5 70000 1 255 " + bytes(70000), "70000x1 is too large"),
    "huge tiff": (encoded(".tif", np.zeros((1, 70000), np.uint8)), "70000x1 is too large"),
    "bitmap": (b"P4 8 1 \xff", "P4"),
    "signed tiff": (encoded(".tif", PIXELS.astype(np.int16)), "signed"),
    "pages": (cv2.imencodemulti(".tif", [PIXELS, PIXELS])[1].tobytes(), "several pages"),
}


@pytest.mark.parametrize("case", BAD_IMAGES)
def test_bad_images_are_refused_by_name(kerf, folder, case):
    data, cause = BAD_IMAGES[case]
    (folder / "photo.png").write_bytes(data)
    message = refused(kerf, "bilateral", "photo.png", "out.png")
    assert message.startswith("kerf: photo.png")
    assert cause in message
