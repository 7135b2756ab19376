"""Runs the manual's commands, with one trial in place of each budget, and follows its links."""

import re
import shlex
import shutil

import cv2
import pytest
from harness import CASES, ROOT
from skimage import data

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def commands_of(page):
    blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.S | re.M)
    return [line for line in "".join(blocks).splitlines() if line.startswith("kerf ")]


def lay_out_files(kerf):
    photo = data.astronaut()[:96, :128]
    (kerf.folder / "frames").mkdir()
    for name in ("photo.png", "photo.jpg", "frames/1.png"):
        cv2.imwrite(str(kerf.folder / name), photo)
    (kerf.folder / "blur.txt").write_text("radius = 3\n")
    shutil.copy(CASES.parent / "fixtures" / "format-1.db", kerf.folder / "shard-0.db")


def test_the_commands_run(kerf):
    lay_out_files(kerf)
    pages = ["../README", "commands", "verification", "images", "database", "report"]
    lines = [line for page in pages for line in commands_of(ROOT / "docs" / f"{page}.md")]
    assert len(lines) > 20
    for line in lines:
        words = shlex.split(re.sub(r"--(budget|trials) \S+", "", line).replace("*", "0"))[1:]
        kerf(*words, *(["--trials", 1, "--budget", "10m"] if words[0] == "tune" else []))
    assert cv2.imread(str(kerf.folder / "blurred.png")).shape == (96, 128, 3)


def test_every_flag_in_the_manual_and_the_examples_exists(kerf):
    names = re.findall(r"^  (\w+)  +[A-Z]", kerf("--help").stdout, re.M)
    helps = {name: kerf(name, "--help").stdout for name in names}
    lines = [line for page in PAGES for line in commands_of(page)]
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
