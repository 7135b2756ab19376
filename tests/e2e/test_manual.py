"""Follows the manual's links, and runs each page's commands in order, on small problems."""

import gzip
import json
import os
import re
import shutil
import subprocess

import caches
import cv2
import onnx
import pytest
from applications import EXAMPLES
from harness import BUILD, CASES, ROOT
from skimage import data

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]

SMALLER = {
    r" --(budget|trials) [1-9]\w*": "",
    r"kerf tune &&": "kerf tune sum_squares --size 1000 &&",
    r"kerf tune": "kerf tune --budget 10m --trials 2",
    r"--trials 2(.*--trials 0)": r"\1",
    r"1920x1080|3840x2160": "96x64",
    r"1280x720|640x480|3000x800": "80x72",
    r"16777216": "1000",
    r"56x56x64x128": "8x8x4x8",
    r"=608": "=8",
    r"--suite yolov4-tiny": "--suite yolov4.cfg",
    r"--max-slowdown 5%": "--max-slowdown 1000%",
}
# These take minutes or need Slurm. test_install, test_packaging and tests/slurm run them for real.
STAND_INS = f"""
make() {{ command make --dry-run -C '{ROOT}' BUILD='{BUILD}' "$@" > /dev/null; }}
./setup() {{ sh -n '{ROOT}/setup'; }}
pip() {{ test -f '{ROOT}/pyproject.toml'; }}
sbatch() {{ SLURM_ARRAY_TASK_ID=0 SLURM_ARRAY_TASK_MIN=0 SLURM_ARRAY_TASK_MAX=15 \\
    SLURM_ARRAY_TASK_STEP=1 SLURM_ARRAY_TASK_COUNT=16 bash "${{@:2}}" --trials 1; }}
"""
BLUR = """#include "rows.h"
kernel void blur(global float *dst, global const float *src, int width, int height) {
    int x = get_global_id(0);
    for (int y = get_global_id(1) * ROWS, k = 0; k < ROWS && y < height && x < width; k++, y++)
        dst[y * width + x] = (src[y * width + x] + src[y * width + max(x - 1, 0)]) / 2;
}
"""


def script_of(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.S | re.M))


def lay_out_images(kerf):
    photo = data.astronaut()[:64, :96]
    (kerf.folder / "frames").mkdir()
    for name in ("photo.png", "photo.jpg", "frames/1.png"):
        cv2.imwrite(str(kerf.folder / name), photo)
    (kerf.folder / "blur.txt").write_text("radius = 3\n")
    film = ["ffmpeg", "-v", "error", "-i", "photo.png", "in.mp4"]
    subprocess.run(film, cwd=kerf.folder, check=True)


def lay_out_blur(kerf):
    (kerf.folder / "include").mkdir()
    (kerf.folder / "include/rows.h").write_text("#define ROWS 2\n")
    (kerf.folder / "blur.cl").write_text(BLUR)


def lay_out_results(kerf):
    lay_out_blur(kerf)
    kerf("init", "blur.cl", "-I", "include")
    kerf("tune", "blur.json", "gaussian", "--size", "80x72", "--trials", 1)
    shutil.copy(CASES.parent / "fixtures" / "format-1.db", kerf.folder / "shard-0.db")


def lay_out_recordings(kerf):
    lay_out_blur(kerf)
    kerf("init", "blur.cl", "-I", "include")
    for name in ("cache", "a100", "a4000", "mi250x"):
        recorded = json.dumps(caches.cache(name) | {"problem_size": [96, 64]})
        (kerf.folder / f"{name}.json.gz").write_bytes(gzip.compress(recorded.encode()))
    kerf("import", "cache.json.gz", "--db", "other.db")
    kerf("export", "--format", "t4", "--all", "-o", "t4.json", "--db", "other.db")


def lay_out_networks(kerf):
    layers = "[net]\nwidth=8\nheight=8\nchannels=3\n[convolutional]\nfilters=4\nsize=3\npad=1\n"
    (kerf.folder / "yolov4.cfg").write_text(layers)
    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]> net (float[1, 3, 8, 8] x, float[4, 3, 3, 3] w)'
        " => (float[1, 4, 8, 8] y) { y = Conv <pads = [1, 1, 1, 1]> (x, w) }"
    )
    onnx.save(model, kerf.folder / "resnet50.onnx")


def lay_out_examples(kerf):
    shutil.copytree(CASES / "t1", kerf.folder, dirs_exist_ok=True)
    shutil.copy(CASES / "t1/ktt.json", kerf.folder / "convolution.json")
    for name in ("ragged.cl", "portable.h"):
        shutil.copy(CASES / name, kerf.folder)
    shutil.copy(CASES / "ragged.json", kerf.folder / "stencil.json")
    shutil.copy(EXAMPLES / "tune.sbatch", kerf.folder)
    shutil.copy(EXAMPLES / "query.c", kerf.folder / "app.c")


FILES_OF_PAGE = {
    lay_out_images: ["README", "images"],
    lay_out_blur: ["sources"],
    lay_out_results: ["database", "exporting", "library", "report", "verification"],
    lay_out_recordings: ["formats", "search"],
    lay_out_networks: ["workloads"],
    lay_out_examples: ["clusters", "installing", "library-tune", "t1"],
}
LAST_WORDS = {"tutorial": "the neighbour is at 25\n"}


@pytest.mark.parametrize("page", [*filter(script_of, PAGES)], ids=lambda page: page.stem)
def test_the_commands_run(kerf, installed, page):
    for name, target in {"build": BUILD, "docs": ROOT / "docs", "tuner": ROOT / "tuner"}.items():
        (kerf.folder / name).symlink_to(target)
    for lay_out, pages in FILES_OF_PAGE.items():
        if page.stem in pages:
            lay_out(kerf)
    script = script_of(page)
    for pattern, replacement in SMALLER.items():
        script = re.sub(pattern, replacement, script)
    env = {name: value for name, value in kerf.env.items() if not name.startswith("MAKE")} | {
        "PATH": f"{BUILD}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(installed.lib / "pkgconfig"),
        "PWD": str(kerf.folder),
        "TMPDIR": str(kerf.folder),
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
    }
    done = subprocess.run(
        ["bash", "-exo", "pipefail", "-c", STAND_INS + script],
        cwd=kerf.folder,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.endswith(LAST_WORDS.get(page.stem, ""))


def test_no_command_is_outside_a_block_that_is_run():
    for page in PAGES:
        prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M)
        assert "\n\n    " not in prose, page


def test_every_flag_in_the_manual_and_the_examples_exists(kerf):
    names = re.findall(r"^  (\w+)  +[A-Z]", kerf("--help").stdout, re.M)
    helps = {name: kerf(name, "--help").stdout for name in names}
    mention = rf"\bkerf (?:{'|'.join(names)})\b[^)`|&\n]*"
    lines = [line for page in PAGES for line in re.findall(mention, page.read_text())]
    for name, text in helps.items():
        examples = re.findall(rf"kerf {name}\b[^)\n]*", text.split("\nExamples:\n")[1])
        assert examples, name
        lines += examples
    for line in lines:
        options = helps[line.split()[1]].split("\nExamples:\n")[0]
        for flag in re.findall(r" (--[a-z-]+)", line):
            assert f" {flag} " in options, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
