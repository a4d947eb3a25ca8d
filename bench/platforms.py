"""Runs measuring programs, each in a process that sees one platform."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from tables import WEFT

Figures = dict[str, float]


def installed_peers(scratch: Path) -> dict[str, Path]:
    """Gives each installed driver, other than Weft, a vendors folder of its own."""
    peers = {}
    for icd in sorted(Path(os.environ.get("OCL_ICD_VENDORS") or "/etc/OpenCL/vendors").glob("*.icd")):
        if icd.is_file() and icd.stem != WEFT and b"libweft" not in icd.read_bytes():
            peers[icd.stem] = Path(tempfile.mkdtemp(dir=scratch))
            shutil.copy(icd, peers[icd.stem])
    return peers


@dataclass
class Bench:
    programs: Path
    vendors: dict[str, Path]  # by platform, Weft first
    scratch: Path
    rounds: int
    timeout_seconds: int = 120
    devices: dict[str, str] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)  # Weft's alone

    @property
    def platforms(self) -> list[str]:
        return list(self.vendors)

    def measure(self, label: str, platform: str, cache: Path, program: Path, *arguments: str | Path) -> Figures:
        """Runs a measuring program in a process that sees one platform. After a failure there are no figures."""
        caches = dict.fromkeys(["XDG_CACHE_HOME", "XDG_DATA_HOME"], str(cache))
        environment = os.environ | caches | {"OCL_ICD_VENDORS": str(self.vendors[platform])}
        environment.pop("OCL_ICD_FILENAMES", None)
        command = [program, *arguments]
        cache.mkdir(exist_ok=True)
        try:
            done = subprocess.run(
                command,
                env=environment,
                capture_output=True,
                errors="replace",
                timeout=self.timeout_seconds,
                check=True,
            )
        except subprocess.TimeoutExpired:
            return self.fail(label, platform, f"no result in {self.timeout_seconds} seconds")
        except subprocess.CalledProcessError as error:
            return self.fail(label, platform, error.stderr.strip() or f"exit status {error.returncode}")
        lines = dict(re.findall(r"^(Device|\w+_(?:ms|us|mb)): (.*)$", done.stdout, re.MULTILINE))
        if "Device" in lines:
            self.devices[platform] = lines.pop("Device")
        for part in re.findall(r"^Wrong: (.*)$", done.stdout, re.MULTILINE):
            self.fail(label, platform, f"{part} is wrong")
        return {name: float(value) for name, value in lines.items()}

    def fail(self, label: str, platform: str, reason: str) -> Figures:
        print(f"{label} on {platform}: {reason}", file=sys.stderr)
        if platform == WEFT:
            self.failures.append(label)
        return {}
