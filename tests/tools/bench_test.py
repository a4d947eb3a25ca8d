"""The benchmark runner and its chart. Weft stands in for its own peer."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

BENCH = Path(__file__).resolve().parents[2] / "bench"
SCALE = """//! buffer x f32 64 ramp:1 reset
//! launch scale 64 16 2 x f32:1.5 step
//! check x 1e-6
kernel void scale(global float *x, float by, int step) { x[get_global_id(0)] *= by + step; }
"""
TABLE = """a line before the table
                        weft       intel        pocl  speed-up
a<b&c                  1.000       8.000       9.000     8.00x
slow                   4.000       2.000      failed     0.50x
lost                  failed       2.000       3.000         -

Overheads               weft       intel        pocl  speed-up
open_context_ms        1.000      50.000      60.000    50.00x
"""


@pytest.fixture
def bench(run, build):
    Path("scale.cl").write_text(SCALE)
    return lambda *words, **options: run(
        sys.executable, "-B", BENCH / "run.py", "--build", build, "--rounds=1", *words, **options
    )


def draw(run, results, status=0):
    return run(sys.executable, "-B", BENCH / "chart.py", results, "drawn.svg", status=status)


def words_of(chart):
    return [node.text for node in ElementTree.parse(chart).iter("{http://www.w3.org/2000/svg}text")]


def test_a_run_gives_a_table_json_and_a_chart(bench, run, build):
    Path("scale.cl").write_text(SCALE, encoding="utf-8-sig", newline="\r\n")
    done = bench(f"--peer=twin={build}/vendors", "--only=kernels", "--json=r.json", "--svg=r.svg", "scale.cl")
    row = json.loads(Path("r.json").read_text())["kernels_ms"]["scale"]
    assert f"Kernel speed: {row['twin'] / row['weft']:.2f}x" in done.stdout
    draw(run, "r.json")
    assert Path("drawn.svg").read_bytes() == Path("r.svg").read_bytes()
    Path("r.txt").write_text(done.stdout)
    draw(run, "r.txt")
    assert {"scale", "twin"} <= set(words_of("drawn.svg"))


def test_installed_peers_are_found_and_a_broken_one_is_left_out(bench):
    Path("installed").mkdir()
    Path("installed/broken.icd").write_text("libabsent.so\n")
    Path("installed/older.icd").write_text("/absent/libweft.so\n")
    done = bench("--json=r.json", "scale.cl", env={"OCL_ICD_VENDORS": "installed"})
    record = json.loads(Path("r.json").read_text())
    assert "scale on broken" in done.stderr and "older" not in done.stdout
    assert list(record["kernels_ms"]["scale"]) == ["weft"]
    assert {"host_process_mb", "launch_and_wait_us", "first_result_cached_ms"} <= set(record["overheads"])


def test_different_results_are_caught(run, build):
    Path("scale.cl").write_text(SCALE)
    Path("other.cl").write_text(SCALE.replace("f32:1.5", "f32:1.501"))
    run(build / "bench/bench_workload", "scale.cl", "save", "results")
    done = run(build / "bench/bench_workload", "other.cl", "compare", "results", status=1)
    assert "63 of the 64 elements of x differ" in done.stderr


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("f32 64", "f16 64", "scale.cl:1: expected u8"),
        ("ramp:1", "below:0", "scale.cl:1: expected a count"),
        ("2 x", "2 y", "scale.cl:2: expected the name"),
        ("x 1e-6", "x", "scale.cl:3: expected another field"),
    ],
)
def test_a_mistake_in_a_workload_fails_the_run(bench, right, wrong, message):
    Path("scale.cl").write_text(SCALE.replace(right, wrong))
    assert message in bench("--only=kernels", "scale.cl", status=1).stderr


def test_the_chart_shows_a_saved_table(run):
    Path("table.txt").write_text(TABLE)
    draw(run, "table.txt")
    words = words_of("drawn.svg")
    assert "2.0× that of the best of intel and pocl" in words[0]
    assert {"a<b&c", "8.0×", "slow", "0.50×"} <= set(words)
    assert not {"lost", "open_context_ms"} & set(words)
    assert "no workload has times" in draw(run, "work.cl", status=1).stderr


@pytest.mark.usefixtures("unsanitized")
def test_an_application_is_timed_cold_and_warm(bench):
    bench("--application=clblast", "--json=r.json", env={"OCL_ICD_VENDORS": "none"})
    record = json.loads(Path("r.json").read_text())
    assert record["applications_cold_ms"]["clblast"]["weft"] > 0 and "kernels_ms" not in record
    assert len(record["clblast_ms"]) == 5


def test_an_application_that_needs_a_path_asks_for_it(bench):
    assert "tinygrad=PATH" in bench("--application=tinygrad", status=2).stderr
