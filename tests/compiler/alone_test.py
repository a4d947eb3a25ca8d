"""Runs each file of passes/ through the passes that its RUN lines name, and matches the result with FileCheck."""

import os
import re
import subprocess
from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("passes")
RUNS = [
    (path, prefix or "CHECK", options)
    for path in sorted(FOLDER.glob("*.ll"))
    for prefix, options in re.findall(r"^; RUN(?:\((\w+)\))?: (.*)", path.read_text(), re.M)
]


@pytest.mark.parametrize(("path", "prefix", "options"), RUNS, ids=[f"{path.stem}-{prefix}" for path, prefix, _ in RUNS])
def test_pass(path, prefix, options):
    command = [os.environ["WEFT_COMPILER"], path, *options.split()]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"WEFT_VERIFY": "1"}, check=False)
    check = [os.environ["WEFT_FILECHECK"], path, "--check-prefix", prefix, "--dump-input-context=3"]
    matched = subprocess.run(check, input=done.stderr + done.stdout, capture_output=True, text=True, check=False)
    assert matched.returncode == 0, matched.stderr
    assert (done.returncode != 0) == ("error:" in done.stderr)


def test_every_file_is_run():
    assert {path for path, _, _ in RUNS} == set(FOLDER.iterdir())
