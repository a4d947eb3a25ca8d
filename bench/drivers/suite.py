#!/usr/bin/python3
"""usage: suite.py ARGUMENT... FOLDER
Times an application's own tests, with the pytest on PATH. A test that fails counts as wrong."""

import os
import re
import subprocess
import sys
import time

from measure import report

*arguments, folder = sys.argv[1:]
os.environ |= {"PYOPENCL_TEST": "0", "PYOPENCL_CTX": "0", "GPU": "1"}
start = time.perf_counter()
command = ["pytest", "-q", "-p", "no:cacheprovider", *arguments]
done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
seconds = time.perf_counter() - start
if done.returncode not in (0, 1):
    sys.exit(done.stdout[-2000:] + done.stderr[-2000:])
for test in re.findall(r"^FAILED \S*::(\w+)", done.stdout, re.MULTILINE):
    print(f"Wrong: {test}")
report("cold", seconds)
report("tests", seconds)
