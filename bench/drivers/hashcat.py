#!/usr/bin/python3
"""hashcat's benchmark, which tests each algorithm first. A steady figure is the time of a million hashes."""

import base64
import hashlib
import json
import subprocess
import tempfile
import time

from measure import chosen, report

MODES = {"md5": 0, "sha1": 100, "sha256": 1400, "sha512": 1700, "bcrypt": 3200, "kerberos": 7500, "wpa": 22000}
SCRYPT_MODE, SCRYPT_WORDS = 8900, 64


def hashcat(mode: int, *words: str) -> str | None:
    command = ["hashcat", "-D", "1", "-m", str(mode), "--quiet", *words]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    return None if done.returncode or "self-test failed" in done.stderr else done.stdout


def benchmark_rate(mode: int) -> float | None:
    output = hashcat(mode, "-b", "--machine-readable")
    return float(output.strip().rpartition(":")[2]) if output else None


def scrypt_rate() -> float | None:
    """Its benchmark has no self-test and may round its rate to zero, so it finds the last word of a list."""
    words = [f"word{number}" for number in range(SCRYPT_WORDS)]
    salt = b"salt"
    key = hashlib.scrypt(words[-1].encode(), salt=salt, n=16384, r=8, p=1, dklen=32)
    target = f"SCRYPT:16384:8:1:{base64.b64encode(salt).decode()}:{base64.b64encode(key).decode()}"
    with tempfile.NamedTemporaryFile("w") as file:
        print(*words, sep="\n", file=file, flush=True)
        output = hashcat(SCRYPT_MODE, "--potfile-disable", "--status", "--status-json", target, file.name)
    if not output or f"{target}:{words[-1]}" not in output:
        return None
    return json.loads(output[output.rindex('{ "session"') :])["devices"][0]["speed"]


start = time.perf_counter()
for name in chosen([*MODES, "scrypt"]):
    if rate := benchmark_rate(MODES[name]) if name in MODES else scrypt_rate():
        report(name, 1e6 / rate)
    else:
        print(f"Wrong: {name}")
report("cold", time.perf_counter() - start)
