import ctypes
import json
import os
import shutil
import signal
import stat
import struct
from pathlib import Path

import numpy as np
import pytest

FOLDER = "weft-recordings"
FIRST = f"{FOLDER}/0001-work.weftrec"
WORK = ("tools_subject", "source", "work.cl", "run", "1")
# Made by `weft record tools_launches SCENE` with version 1 of the format. Never make them again.
FIXTURES = Path(__file__).parent / "recordings"

SPECIALISED = """
OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "specialised"
OpDecorate %value SpecId 5
%void = OpTypeVoid
%int = OpTypeInt 32 0
%pointer = OpTypePointer CrossWorkgroup %int
%type = OpTypeFunction %void %pointer
%value = OpSpecConstant %int 1
%main = OpFunction %void None %type
%out = OpFunctionParameter %pointer
%entry = OpLabel
OpStore %out %value
OpReturn
OpFunctionEnd
"""


@pytest.fixture(autouse=True)
def leaks_allowed(monkeypatch):
    """The scenes, and each replay, leave their objects to the end of the process."""
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")


def replays(run, *words, status=0):
    report = json.loads(run("weft", "replay", "--json", *words, status=status).stdout)
    return [replay for launch in report["launches"] for replay in launch["replays"]]


def verdicts(run, *words, status=0):
    return [replay["verdict"] for replay in replays(run, "--time=0", *words, status=status)]


def record_kernel(run, body, parameter="global int *v", status=0):
    Path("work.cl").write_text(f"kernel void work({parameter}) {{ size_t i = get_global_id(0); {body} }}")
    return run("weft", "record", *WORK, status=status)


class Recording:
    """Reads and writes a file by what docs/record.md says."""

    def __init__(self, path):
        self.zstd = ctypes.CDLL("libzstd.so.1")
        rest = Path(path).read_bytes()
        magic, version, count = struct.unpack_from("<8sII", rest)
        assert (magic, version) == (b"WEFTREC\n", 1)
        self.path, self.parts, rest = Path(path), [], rest[16:]
        for _ in range(count):
            stored = self.zstd.ZSTD_findFrameCompressedSize(rest, len(rest))
            part = ctypes.create_string_buffer(self.zstd.ZSTD_getFrameContentSize(rest, stored))
            assert self.zstd.ZSTD_decompress(part, len(part), rest, stored) == len(part)
            self.parts.append(part.raw)
            rest = rest[stored:]
        self.manifest = json.loads(self.parts[0])

    def after(self, kind):
        index = self.manifest["memory"][0]["after"]
        self.parts[index] = np.frombuffer(self.parts[index], kind).copy()
        return self.parts[index]

    def save(self):
        data = struct.pack("<8sII", b"WEFTREC\n", 1, len(self.parts))
        for part in [json.dumps(self.manifest).encode(), *map(bytes, self.parts[1:])]:
            frame = ctypes.create_string_buffer(len(part) + 1024)
            size = self.zstd.ZSTD_compress(frame, len(frame), part, len(part), 1)
            data += frame.raw[:size]
        self.path.write_bytes(data)


@pytest.mark.parametrize("scene", ["aliases", "images", "shared", "linked", "specialised", "parent"])
def test_a_launch_gives_its_result_again(run, scene):
    Path("constant.spvasm").write_text(SPECIALISED)
    run("spirv-as", "--target-env", "spv1.2", "constant.spvasm", "-o", "constant.spv")
    notes = run("weft", "record", "tools_launches", scene).stderr
    assert ("memory from the system, whose size is unknown: on_system" in notes) == (scene == "shared")
    assert "which the launch changed" in run("weft", "replay", "--show", FOLDER).stdout
    (replay,) = replays(run, "--time=0.02", FOLDER)
    assert replay["verdict"] == "same" and replay["runs"] >= 1


def test_stored_files_still_replay(run):
    assert verdicts(run, FIXTURES) == ["same"] * 4


def test_user_events_and_an_out_of_order_queue(run):
    notes = run("weft", "record", "tools_launches", "events").stderr
    assert notes == f"weft record: recorded 2 launches in {FOLDER} ({notes.split('(')[1]}"
    assert set(Recording(f"{FOLDER}/0001-twice.weftrec").after(np.int32)) == {42}
    assert verdicts(run, FOLDER) == ["same"] * 2


@pytest.mark.parametrize("options, count", [((), 4), (("--shapes=100", "--count=3"), 24)])
def test_threads_share_the_counts(run, options, count):
    assert "skipped further launches" in run("weft", "record", *options, "tools_launches", "threads").stderr
    assert len(os.listdir(FOLDER)) == count
    assert verdicts(run, FOLDER) == ["same"] * count


def test_processes_share_the_counts(run):
    script = f"cd ..; for i in 1 2 3; do (cd déjà*; {' '.join(WORK)}) & done; wait"
    assert run("weft", "record", "-n2", "sh", "-c", script).stdout.count("last 7") == 3
    assert sorted(os.listdir(FOLDER)) == ["0001-work.weftrec", "0002-work.weftrec"]


def test_filters(run):
    words = ("tools_subject", "source", "work.cl", "run", "5")
    assert run("weft", "record", "-k", "other", "-k", "w*k", "--skip=3", *words).stdout.endswith("last 35\n")
    assert set(Recording(FIRST).after(np.int32)) == {28}
    assert "recorded 0 launches" in run("weft", "record", "-o", "none", "-k", "wor", *words).stderr


@pytest.mark.parametrize("option", ["--max-total", "--max-memory"])
def test_limits_on_size(run, option):
    assert f"{option}: noise" in run("weft", "record", f"{option}=1", "tools_launches", "large").stderr
    assert os.listdir(FOLDER) == []


def test_files_are_private_and_never_overwritten(run):
    run("weft", "record", *WORK)
    assert [stat.S_IMODE(os.stat(path).st_mode) for path in (FOLDER, FIRST)] == [0o700, 0o600]
    assert "not empty" in run("weft", "record", *WORK, status=1).stderr
    assert "not empty" in run("weft", "replay", "--extract=.", FIRST, status=1).stderr


def test_included_files_travel_with_the_launch(run, tmp_path):
    absolute = tmp_path / "plain"
    files = {
        "my héaders/a.h": b'\xef\xbb\xbf#include "empty/../sub/b.h"\r\n#define A 1\r\n',
        "my héaders/sub/b.h": b'#pragma once\n#include "../sub/b.h"\n# include <c.h> // caf\xe9\n#define B 20\n',
        "my héaders/empty/unused.h": b"",
        "my héaders/c.h": b"#define C 300\n",
        "beside.h": b"#define D 4000\n",
        "forced.h": b"#define G 7000000\n",
        absolute / "e.h": b"#define E 50000\n",
        absolute / "f_1.h": b"#define F 600000\n",
    }
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_bytes(text)
    Path("work.cl").write_text(f"""#include "a.h"
        #include "beside.h"
        #include "{absolute}/e.h"
        #if 0
        #include <absent.h>
        #define NAME(n) STRING(ROOT/absent.h)
        #else
        #define NAME(n) \\
            STRING(ROOT/f_ ## n.h)
        #endif
        #define STRING(x) QUOTED(x)
        #include NAME(1)
        kernel void work(global int *v) {{ v[get_global_id(0)] = A + B + C + D + E + F + G; }}""")
    options = f'-I "my héaders" -DQUOTED(x)=#x -D ROOT={absolute} -include forced.h'
    assert run("weft", "record", "tools_subject", "options", options, *WORK[1:]).stdout.endswith("last 7654321\n")
    for path in files:
        os.remove(path)
    assert verdicts(run, FOLDER) == ["same"]
    run("weft", "replay", "--extract=out", FIRST)
    assert len(list(Path("out").rglob("*.h"))) == len(files) - 1
    os.chdir("out")
    run("weft", "compile", "program.cl", "--options", Path("options.txt").read_text())


def test_a_binary(run):
    run("weft", "compile", "work.cl", "-o", "work.bin")
    run("weft", "record", "tools_subject", "binary", "work.bin", "run", "1")
    assert verdicts(run, FOLDER) == ["same"]
    recording = Recording(FIRST)
    recording.parts[recording.manifest["program"]["binary"]] = b"another vendor's"
    recording.save()
    assert "a binary from Weft, which this device refuses" in run("weft", "replay", FOLDER, status=1).stdout


def test_pyopencl_with_and_without_its_cache(run, unsanitized):
    script = """import numpy, pyopencl as cl, pyopencl.array as array
queue = cl.CommandQueue(cl.create_some_context(interactive=False))
print(array.sum(array.to_device(queue, numpy.ones(1000, numpy.complex64)) * 1j))"""
    words = ("/usr/bin/python3", "-c", script)
    result = run(*words).stdout
    for folder, options in [("source", ()), ("a binary", ("--keep-caches",))]:
        assert run("weft", "record", "-o", folder, *options, *words).stdout == result
        assert f"program: {folder} of" in run("weft", "replay", "--show", folder).stdout
        assert set(verdicts(run, folder)) == {"same"}


def test_a_difference_is_located_and_may_be_tolerated(run):
    record_kernel(run, "v[i] = i;", "global float *v")
    recording = Recording(FIRST)
    recording.after(np.float32)[[5, 1000]] = [5.25, 1001]
    recording.save()
    text = run("weft", "replay", "--time=0", FIRST, status=1).stdout
    assert "argument 0 (v): 2 of 4096 floats differ; [5] is 5, not 5.25; the largest error is 1: [1000] is" in text
    (replay,) = replays(run, "--time=0", "--rtol=0.01", FIRST, status=1)
    assert [(found["differing"], found["first_byte"]) for found in replay["differences"]] == [(1, 20)]
    assert verdicts(run, "--rtol=0.001", "--atol=0.25", FIRST) == ["close"]
    assert verdicts(run, "--rtol=1", "--type=v=int", FIRST, status=1) == ["differs"]


def test_no_tolerance_applies_to_an_unknown_type(run):
    record_kernel(run, "v[i].x = 1;", "global struct Real { float x; } *v")
    recording = Recording(FIRST)
    recording.after(np.float32)[7] = 1.5
    recording.save()
    assert "as floats 1 and 1.5; see --type" in run("weft", "replay", "-t0", "--atol=1e9", FIRST, status=1).stdout
    assert verdicts(run, "--atol=0.5", "--type=float", FIRST) == ["close"]


def test_devices_side_by_side(run):
    record_kernel(run, 'if (!i) printf("hello\\n"); v[i] += 1;')
    done = run("weft", "replay", "-d", "weft", "-d", "cpu", "--time=0.02", FIRST)
    assert done.stdout.count(" ms same") == 2 and done.stderr.count("hello") == 2
    assert "same" in run("weft", "replay", "--in-process", "--time=0", FIRST).stdout
    assert "no device matches 'abacus'" in run("weft", "replay", "-d", "abacus", FIRST, status=1).stderr


def test_variants_agree_and_cover_the_choices(run):
    run("weft", "record", *WORK)
    found = replays(run, "--variants", FOLDER)
    assert {replay["verdict"] for replay in found} == {"ran", "same"}
    assert "WEFT_CPU=sse4.2 WEFT_TIER=2 WEFT_CHOICE=1" in [replay["on"] for replay in found]


def test_variants_show_a_race(run):
    record_kernel(run, "if (i < 8) v[i + 1] = ((volatile global int *)v)[i] + 1;")
    text = run("weft", "replay", "--variants", "--quiet", FOLDER, status=1).stdout
    assert "WEFT_CPU=sse4.2 WEFT_TIER=1: argument 0 (v): 7 of 4096 ints differ; [2] is 1, not 2" in text


def test_a_launch_that_crashes_has_its_file(run, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "handle_segv=0")
    done = record_kernel(run, "*(volatile global int *)(long)(v[i] + 64) = 1;", status=128 + signal.SIGSEGV)
    assert "0001-work.weftrec has no result" in done.stderr
    assert "it crashes (Segmentation fault)" in run("weft", "replay", FOLDER, status=1).stdout


def test_a_launch_that_hangs_is_reported(run):
    record_kernel(run, "while (((volatile global int *)v)[i] == 1) continue; v[i] = 1;")
    recording = Recording(FIRST)
    memory = recording.manifest["memory"][0]
    memory["before"] = memory["after"]
    recording.save()
    assert "it hangs" in run("weft", "replay", "--time=0", "--timeout=2", FIRST, status=1).stdout


def test_damage_is_noticed(run):
    whole = (FIXTURES / "aliases.weftrec").read_bytes()
    os.mkdir("bad")
    for at in range(0, len(whole), 7):
        Path(f"bad/cut{at}.weftrec").write_bytes(whole[:at])
        Path(f"bad/changed{at}.weftrec").write_bytes(whole[:at] + bytes([whole[at] ^ 0x45]) + whole[at + 1 :])
    done = run("weft", "replay", "--show", "bad", status=1)
    assert done.stdout == "" and done.stderr.count("cannot read") == len(os.listdir("bad"))
    assert "cut700.weftrec: it is cut short" in done.stderr
    Path("later").write_bytes(whole[:8] + b"\2" + whole[9:])
    for path, message in [("later", "needs a newer Weft"), ("work.cl", "not a recording"), ("absent", "No such file")]:
        assert message in run("weft", "replay", path, status=1).stderr


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda manifest: manifest.pop("kernel"), "manifest is not valid"),
        (lambda manifest: manifest.update(local=[1, 1]), "range is not valid"),
        (lambda manifest: manifest["memory"][0].update(size=1), "memory 0 is not valid"),
        (lambda manifest: manifest["arguments"][1].update(offset=1 << 20), "argument 1 is not valid"),
        (lambda manifest: manifest["program"].update(files=[{"path": "a/../../b", "source": 1}]), "program is not"),
    ],
)
def test_a_manifest_is_checked(run, change, message):
    recording = Recording(shutil.copy(FIXTURES / "aliases.weftrec", "."))
    change(recording.manifest)
    recording.save()
    assert message in run("weft", "replay", "--extract=out", recording.path, status=1).stderr


@pytest.mark.parametrize(
    "words, message",
    [
        (("record", "--count=0", "true"), "--count must be a whole number from 1"),
        (("replay", "--rtol=-1", "work.cl"), "--rtol must be a number"),
        (("replay", "--type=real", "work.cl"), "--type cannot be 'real'"),
        (("replay", "--variants", "-d", "cpu", "work.cl"), "--device does not go with --variants"),
    ],
)
def test_wrong_options(run, words, message):
    assert message in run("weft", *words, status=2).stderr


def test_the_recorder_works_under_the_tracer(run):
    text = run("weft", "record", "weft", "trace", *WORK).stderr
    assert "Every object was released" in text and "recorded 1 launch" in text
    assert verdicts(run, FOLDER) == ["same"]
