#!/usr/bin/python3
"""hashcat's benchmark, which tests each algorithm first. A steady figure is the time of a million hashes."""

import subprocess
import time

from measure import chosen, report

MODES = {"md5": 0, "sha1": 100, "sha256": 1400, "bcrypt": 3200, "wpa": 22000}

start = time.perf_counter()
for name in chosen(list(MODES)):
    command = f"hashcat -b -D 1 -m {MODES[name]} --machine-readable --quiet".split()
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode or "self-test failed" in done.stderr:
        print(f"Wrong: {name}")
    else:
        report(name, 1e6 / float(done.stdout.strip().rpartition(":")[2]))
report("cold", time.perf_counter() - start)
