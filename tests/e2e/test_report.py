"""kerf report, as headless Chromium renders it."""

import html
import itertools
import json
import os
import re
import shutil
import subprocess

import pytest
from harness import CASES
from stored import drafted
from vetoed import with_evidence

CHROMIUM = os.environ.get("CHROMIUM", "chromium")
HOSTILE = "</script><img src=x onerror=alert(1)><!--{{style.css}}"
HELPERS = """
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
const click = (selector, text) =>
  all(selector).find((element) => element.textContent.includes(text)).click();
"""


def evaluate(kerf, script, *args, dark=False):
    """Writes the report, and returns what the body of a JavaScript function returns in it."""
    if not shutil.which(CHROMIUM) and not os.environ.get("CI"):
        pytest.skip("needs chromium, or another build of it named by CHROMIUM")
    kerf("report", "-o", "report.html", *args)
    page = kerf.folder / "probed.html"
    page.write_text(
        (kerf.folder / "report.html").read_text()
        + "<script>document.documentElement.dataset.result = "
        + f"JSON.stringify((() => {{ {HELPERS} {script} }})())</script>"
    )
    browser = subprocess.run(
        [
            CHROMIUM,
            "--headless",
            "--no-sandbox",
            "--disable-gpu",
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--enable-logging=stderr",
            "--window-size=1300,900",
            f"--user-data-dir={kerf.folder / 'browser'}",
            f"--blink-settings=preferredColorScheme={0 if dark else 1}",
            "--dump-dom",
            page.as_uri(),
        ],
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    )
    assert "CONSOLE" not in browser.stderr, browser.stderr
    return json.loads(html.unescape(re.search(r'data-result="(.*?)"', browser.stdout)[1]))


@pytest.fixture
def filled(kerf):
    """Time is 8 / STREAMS, and twice that with TILE=2. NOISE has no effect."""
    with drafted(kerf) as db:
        for scale in [1, 10]:
            problem = db.problem(
                size={"n": 1000 * scale},
                objective="end-to-end",
                default={"STREAMS": 1, "TILE": 2, "NOISE": 0},
                work_bytes=50e6 * scale,
                limit_gb_per_s=100,
            )
            grid = itertools.product([1, 2, 4, 8], [2, 1], range(5))
            for number, (streams, tile, noise) in enumerate(grid):
                config = {"STREAMS": streams, "TILE": tile, "NOISE": noise}
                time_ms = 8 / streams * tile * scale
                db.trial(problem, config, time_ms, at=number, registers=40, shared_bytes=2048)
            for noise in range(3):
                config = {"STREAMS": 1, "TILE": 3, "NOISE": noise}
                message = f"blur.cu({noise}): too much shared memory"
                db.trial(problem, config, status="compile_error", message=message)
            db.trial(problem, {"STREAMS": 2, "TILE": 3, "NOISE": 0}, message=HOSTILE)
        db.trial(db.problem("zero", HOSTILE), {HOSTILE: HOSTILE}, message="bad")
    return kerf


def test_every_chart_shows_what_was_stored(filled):
    found = evaluate(
        filled,
        """return {
          row: texts("#winner-table tbody tr:first-child td"), limit: texts("#throughput .legend"),
          steps: texts("#progress title"), bars: texts("#spread title"),
          posts: texts("#spread .strong"), shares: texts("#importance text"),
          cells: texts("#heat-map title"), streams: texts("#streams .strong"),
          failures: texts("#failures td"), fetched: performance.getEntriesByType("resource") };""",
    )
    assert "NOISE=0 STREAMS=8 TILE=1" in found["row"][0]
    assert "|".join(found["row"][2:]) == "1000|1.00 ms|16.0×|50.0 GB/s|50%|40|2 KiB|44|4"
    assert found["limit"] == ["GPU One (cuda), limit 100 GB/s"]
    steps = [step.split(": ")[1] for step in found["steps"]]
    assert steps == ["16.0 ms", "8.00 ms", "4.00 ms", "2.00 ms", "1.00 ms"]
    assert sum(int(bar.split(": ")[1].split()[0]) for bar in found["bars"]) == 40
    assert found["posts"] == ["winner 1.00 ms", "median 4.00 ms", "default 16.0 ms"]
    # Variances of log2(time): 1.25 and 0.25 of 1.5; the correction for chance takes 1 and 2 points.
    assert found["shares"] == ["STREAMS", "82%", "TILE", "14%", "NOISE", "0%"]
    assert len(found["cells"]) == 12
    assert {
        "STREAMS=4 TILE=2: 4.00 ms",
        "STREAMS=1 TILE=3: every trial failed",
        "STREAMS=8 TILE=3: not tried",
    } < set(found["cells"])
    assert found["streams"] == ["8.00 ms", "4.00 ms", "2.00 ms", "1.00 ms"]
    assert found["failures"][:3] == ["compile_error", "3", "blur.cu(0): too much shared memory"]
    assert found["failures"][4:7] == ["wrong", "1", HOSTILE]
    assert found["fetched"] == []


def test_tables_sort_filter_and_choose_and_text_stays_text(filled):
    found = evaluate(
        filled,
        """const times = () => texts("#winner-table td:nth-child(4)"), out = {};
        click("th", "Time"); out.up = times();
        click("th", "Time"); out.down = times();
        click("#failures th", "Trials"); out.causes = texts("#failures td:first-child");
        click("tbody tr", "zero"); out.summary = texts("#summary")[0];
        const filter = document.getElementById("filter");
        filter.value = "BLUR 10000"; filter.dispatchEvent(new Event("input"));
        return { ...out, filtered: times(), images: all("img").length };""",
    )
    assert found["up"] == ["1.00 ms", "10.0 ms", "–"]
    assert found["down"] == ["10.0 ms", "1.00 ms", "–"]
    assert found["causes"] == ["wrong", "compile_error"]
    assert HOSTILE in found["summary"] and "nothing passed" in found["summary"]
    assert found["filtered"] == ["10.0 ms"]
    assert found["images"] == 0


def luminance(colour):
    channels = [int(number) / 255 for number in re.findall(r"\d+", colour)]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("dark", [False, True])
def test_text_has_enough_contrast(filled, dark):
    card, *inks = evaluate(
        filled,
        """const style = (selector) => getComputedStyle(document.querySelector(selector));
        return [style(".card").backgroundColor, style("td").color, style(".muted").color,
                style(".tag").color, style("svg text").fill];""",
        dark=dark,
    )
    assert (luminance(card) < 0.1) == dark
    for ink in inks:
        low, high = sorted([luminance(card), luminance(ink)])
        assert (high + 0.05) / (low + 0.05) >= 4.5


def test_a_kernels_own_parameter_is_no_stream_count(kerf):
    with drafted(kerf) as db:
        problem = db.problem()
        for streams in [1, 2]:
            db.trial(problem, {"STREAMS": streams}, streams)
    charts = evaluate(kerf, 'return all("figure").map((figure) => figure.id)')
    assert "heat-map" in charts and "streams" not in charts


def test_the_winner_comes_with_its_evidence(kerf):
    summary, failures = evaluate(with_evidence(kerf), 'return texts("#summary, #failures")')
    shown = ["B=2", "1×1 to 4096×2160", "tied with the default", "Left unchecked: signed inputs"]
    assert all(part in summary for part in shown), summary
    assert "at 640x480: dst[3] is 0B=1" in failures


def test_an_empty_selection_says_so(filled):
    assert "no results" in evaluate(filled, 'return texts("#notice")[0]', "--size", "7")


def test_the_page_needs_a_name_that_is_not_the_database(filled):
    assert "-o report.html" in filled("report", status=2).stderr
    assert "the database itself" in filled("report", "-o", filled.db, status=2).stderr


def test_too_many_problems_are_cut_aloud(kerf):
    with drafted(kerf) as db:
        for number in range(1500):
            db.trial(db.problem(size={"n": number + 1}), {"S": f"{number:<<1000}"}, 1.0)
    assert "of 1500 problems" in kerf("report", "-o", "report.html").stderr
    assert (kerf.folder / "report.html").stat().st_size < 5_000_000


def test_the_map_of_sizes_is_what_lookups_give(kerf):
    kerf.tune(CASES / "ragged.json", "--size", 4096, "--budget", "10m")
    cells = evaluate(kerf, """return all("#served td").map((td) => [td.title, td.className]);""")
    assert len({title.split(": ")[1].splitlines()[0] for title, _ in cells}) == 2
    for title, kind in cells:
        size, config = title.splitlines()[0].split(": ")
        answer = kerf.json("query", "ragged", "--size", size)
        assert config == " ".join(f"{name}={value}" for name, value in answer["config"].items())
        assert (kind == "verified") == answer["verified_here"]
