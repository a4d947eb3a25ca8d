"""The lint step's check of the layering, on a copy of the sources with one thing wrong."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def check(sources):
    return subprocess.run([sys.executable, ROOT / "scripts/layers.py", sources], capture_output=True, text=True)


def test_the_sources_keep_to_their_layers():
    result = check(ROOT / "src")
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("file", "line", "complaint"),
    [
        ("core/context.c", '#include "devices/cpu/cpu.h"', "core may not include devices/cpu"),
        ("core/context.c", '#include "../api/api.h"', "core may not include api"),
        ("code/cache.c", '#include "os/linux/affinity.h"', "code may not include os/linux"),
        ("tools/trace.c", '#include "core/object.h"', "may not include core"),
        ("code/cache.c", "#include <unistd.h>", "code may not include the system header unistd.h"),
        ("code/cache.c", '# include "unistd.h"', "code may not include the system header unistd.h"),
        ("stray.c", "", "its folder is not in layers.txt"),
        ("layers.txt", "util: os", "there is a cycle: "),
        ("layers.txt", "absent: util", "absent has no row, or is no folder"),
    ],
)
def test_a_breach_fails(tmp_path, file, line, complaint):
    sources = shutil.copytree(ROOT / "src", tmp_path / "src")
    with open(sources / file, "a") as text:
        print(line, file=text)
    result = check(sources)
    assert result.returncode == 1
    assert file in result.stderr and complaint in result.stderr
    assert len(result.stderr.splitlines()) == 1
