#!/usr/bin/python3
"""darktable's export of a raw picture, checked with its own CPU code. The steady figure is its pipeline's time."""

import re
import sqlite3
import tempfile
import time
from pathlib import Path

import numpy as np
import tifffile
from measure import is_close, output_of, report, report_checked

WIDTH, HEIGHT = 1024, 768
# Modules that are added to the usual ones, each with the start of the name of one of darktable's presets.
EDITS = {
    "denoiseprofile": "wavelets",
    "diffuse": "sharpen demosaicing",
    "atrous": "clarity",
    "sharpen": "sharpen",
    "colorbalancergb": "basic colorfulness",
    "bilat": "clarity",
}
# The camera, its Bayer pattern, the version of DNG, the white level, the colour matrix and the white balance.
DNG_TAGS = [
    (271, "s", 0, "Weft"),
    (272, "s", 0, "Bench"),
    (33421, "H", 2, (2, 2)),
    (33422, "B", 4, (0, 1, 1, 2)),
    (50706, "B", 4, (1, 4, 0, 0)),
    (50717, "H", 1, 65535),
    (50721, "2i", 9, [part for entry in np.eye(3, dtype=int).flat for part in (entry, 1)]),
    (50728, "2I", 3, (1, 2, 1, 1, 2, 3)),
]


def write_raw(path: Path) -> None:
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    light = 4000 + 3500 * np.sin(x * x / 30000) * np.cos(y / 40)
    tifffile.imwrite(
        path, np.random.default_rng(1).poisson(light).astype(np.uint16), photometric="cfa", extratags=DNG_TAGS
    )


def write_history(path: Path, presets: sqlite3.Connection) -> None:
    steps = ""
    for number, (module, preset) in enumerate(EDITS.items()):
        query = "select op_version, op_params from presets where operation = ? and name like ? order by name"
        version, parameters = presets.execute(query, (module, f"{preset}%")).fetchone()
        steps += (
            f'<rdf:li darktable:num="{number}" darktable:operation="{module}" darktable:enabled="1"'
            f' darktable:modversion="{version}" darktable:params="{parameters.hex()}" darktable:multi_priority="0"/>'
        )
    path.write_text(f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
        <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:darktable="http://darktable.sf.net/">
        <rdf:Description darktable:xmp_version="4" darktable:auto_presets_applied="0" darktable:iop_order_version="2"
            darktable:history_end="{len(EDITS)}">
        <darktable:history><rdf:Seq>{steps}</rdf:Seq></darktable:history></rdf:Description></rdf:RDF></x:xmpmeta>""")


def export(folder: Path, inputs: list[str], *options: str) -> tuple[str, np.ndarray]:
    result = folder / "out.tif"
    result.unlink(missing_ok=True)
    paths = [str(folder / name) for name in inputs]
    log = output_of(
        ["darktable-cli", *paths, str(result), "--core", "--configdir", str(folder), "-d", "perf", *options]
    )
    return log, tifffile.imread(result)


def enable_devices(settings: Path) -> None:
    """darktable's first run lists each device, and disables a CPU in its line's eighth field."""
    settings.write_text(re.sub(r"^(cldevice_v4_\w+=(?:\S+ ){7})1", r"\g<1>0", settings.read_text(), flags=re.MULTILINE))


def main(folder: Path) -> None:
    write_raw(folder / "in.dng")
    export(folder, ["in.dng"])
    enable_devices(folder / "darktablerc")
    write_history(folder / "edits.xmp", sqlite3.connect(folder / "data.db"))
    start = time.perf_counter()
    log, picture = export(folder, ["in.dng", "edits.xmp"])
    report("cold", time.perf_counter() - start)
    if "on GPU" not in log or not (took := re.search(r"pixel pipeline processing took ([\d.]+)", log)):
        raise SystemExit(f"darktable did not use OpenCL:\n{log}")
    _, expected = export(folder, ["in.dng", "edits.xmp"], "--disable-opencl")
    report_checked("export", float(took[1]), is_close(picture, expected, 2 / 255, 0.01))


with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch))
