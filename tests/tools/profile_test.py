import html
import json
import re
from pathlib import Path

import pytest

COMMENT = "// </script><script>document.title = 'broken'</script> <b>café</b> & @DATA@"
# One work-item in four runs the loop, which takes nearly all of the time.
HOT = f"""kernel void work(global int *v) {{ {COMMENT}
    int i = get_global_id(0), x = v[i];
    if (i % 4 == 3)
        for (int n = 0; n < 100000; n++) x = (x ^ x >> 7) * 31 + n;
    v[i] = x;
}}"""


def profile(run, *steps, status=0):
    done = run("weft", "profile", "-o", "my run", "--json=totals.json", "tools_subject", *steps, status=status)
    return done, json.loads(Path("totals.json").read_text())


def test_totals_and_the_perfetto_trace(run):
    done, totals = profile(run, "source", "work.cl", "run", "300")
    assert done.stdout.endswith("last 2100\n") and re.search(r"^work +300 ", done.stderr, re.M)
    assert [(row["name"], row["count"]) for row in totals["kernels"] + totals["builds"]] == [("work", 300), ("work", 1)]
    assert [(row["name"], row["bytes"]) for row in totals["transfers"]] == [("clEnqueueReadBuffer", 16384)]
    events = json.loads(Path("my run.perfetto.json").read_text())["traceEvents"]
    events = [event for event in events if event.get("cat", "waits") != "waits"]
    assert [event["cat"] for event in events] == ["builds"] + ["kernels"] * 300 + ["transfers"]
    assert events[-1]["ts"] < totals["wall_ms"] * 1000


def test_records_outlive_a_crash(run):
    _, totals = profile(run, "source", "work.cl", "run", "2", "crash", status=137)
    assert totals["kernels"][0]["count"] == 2


def test_child_processes_are_included(run):
    command = "tools_subject source work.cl run 2"
    run("weft", "profile", "--json=totals.json", "sh", "-c", f"{command} & {command}; wait")
    assert json.loads(Path("totals.json").read_text())["kernels"][0]["count"] == 4


def test_a_bad_path_is_refused_before_the_run(run):
    done = run("weft", "profile", "-o", "no/such/place", "tools_subject", status=1)
    assert "cannot write" in done.stderr and done.stdout == ""


def test_lines_lanes_and_the_page(run):
    Path("hot.cl").write_bytes(HOT.replace("\n", "\r\n").encode("latin-1"))
    done, totals = profile(run, "source", "hot.cl", "run", "30")
    kernel = totals["kernels"][0]
    hottest = kernel["lines"][0]
    assert hottest["line"] == 4 and hottest["samples"] > 0.8 * kernel["samples"]
    # The autotuner may try a gang that does not divide the range.
    assert hottest["lanes_active"] == pytest.approx(0.25, abs=0.02)
    assert kernel["lanes_active"] == pytest.approx(0.25, abs=0.1)
    assert run("tools_subject", "source", "hot.cl", "run", "30").stdout == done.stdout

    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--no-first-run"]
    page = run(
        "chromium", *flags, "--user-data-dir=browser", "--dump-dom", Path("my run.html").resolve().as_uri()
    ).stdout
    assert "<title>Weft profile</title>" in page and "<b>" not in page
    assert html.escape(COMMENT, quote=False) in page
    assert re.search(r"background[^>]*><td[^>]*>\d+\.\d%</td><td[^>]*>2[345]\.\d%</td><td[^>]*>4</td>", page)
    assert re.search(r"<canvas [^>]*height=", page)
