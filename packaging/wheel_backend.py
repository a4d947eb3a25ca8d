"""The hooks of PEP 517, through which pip builds the wheel with `make wheel`. They run in the project's root."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    with tempfile.TemporaryDirectory() as dist:
        subprocess.run(["make", "wheel"], check=True, env={**os.environ, "DIST": dist, "PYTHON": sys.executable})
        (wheel,) = Path(dist).glob("*.whl")
        shutil.move(wheel, Path(wheel_directory, wheel.name))
    return wheel.name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Packs the last commit."""
    (version,) = re.findall(r"project\(Weft VERSION (\S+)", Path("CMakeLists.txt").read_text())
    metadata = Path("packaging/METADATA.in").read_text().replace("@VERSION@", version)
    name = f"weft_opencl-{version}"
    archive = Path(sdist_directory, f"{name}.tar.gz")
    contents = [f"--prefix={name}/", f"--add-virtual-file={name}/PKG-INFO:{metadata}"]
    subprocess.run(["git", "archive", *contents, "-o", archive, "HEAD"], check=True)
    return archive.name
