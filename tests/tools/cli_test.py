import json
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest


def commands(run):
    return re.findall(r"^  (\w+)  +[A-Z]", run("weft", "--help").stdout, re.M)


def test_every_command_has_help_and_a_manual_page_with_the_same_options(run, build):
    assert {"compile", "doctor", "trace", "profile", "new", "cache"} <= set(commands(run))
    for words in [("weft", name) for name in commands(run)] + [("ioc64",)]:
        text = run(*words, "--help").stdout
        page = run("groff", "-man", "-Tascii", "-ww", "-P-cbou", build / f"share/man/man1/{'-'.join(words)}.1")
        assert "Examples:" in text and page.stderr == ""
        for option in re.findall(r"^  (?:-\w, )?(-[\w-]+)", text, re.M):
            assert option in page.stdout


@pytest.mark.parametrize(
    "words, message",
    [
        ((), "Usage: weft"),
        (("frob",), "no command 'frob'"),
        (("compile",), "expected FILE"),
        (("compile", "--frob", "work.cl"), "unknown option --frob"),
        (("compile", "work.cl", "-o"), "-o needs a value"),
        (("compile", "--cpu=mmx", "work.cl"), "it may be sse4.2, avx2, avx512"),
        (("compile", "--local-size=0x4", "work.cl"), "--local-size must be"),
        (("doctor", "extra"), "unexpected argument 'extra'"),
        (("doctor", "--timeout=soon"), "--timeout must be"),
        (("cache", "wipe"), "cannot be 'wipe'"),
        (("trace",), "expected PROGRAM"),
    ],
)
def test_a_usage_error_names_its_cause(run, words, message):
    assert message in run("weft", *words, status=2).stderr


@pytest.mark.parametrize(
    "line, expected",
    [("do", "doctor"), ("compile --cp", "--cpu"), ("compile --cpu = s", "sse4.2"), ("cache c", "clear")],
)
def test_bash_completes(run, line, expected):
    script = f"source <(weft completion bash); COMP_WORDS=(weft {line}); COMP_CWORD={len(line.split())}; _weft"
    assert run("bash", "-c", script + '; echo "${COMPREPLY[*]}"').stdout.strip() == expected


def test_colour_only_on_a_terminal(run):
    def on_terminal(**env):
        ours, theirs = pty.openpty()
        subprocess.run(["weft", "--help"], stdout=theirs, check=True, env={**os.environ, **env})
        return os.read(ours, 4096)

    assert b"\033[" in on_terminal(NO_COLOR="")
    assert b"\033[" not in on_terminal(NO_COLOR="1")
    assert "\033[" not in run("weft", "--help").stdout


def test_the_tools_link_to_no_loader(run, build):
    for program in ("bin/weft", "lib/weft/libweft-layer.so"):
        assert "OpenCL" not in run("ldd", build / program).stdout


def test_cache_shows_and_clears(run):
    def state():
        return json.loads(run("weft", "cache", "--json").stdout)

    assert state()["entries"] == 0
    run("tools_subject", "source", "work.cl", "run", "1")
    assert state()["entries"] > 0 and state()["folder"] in run("weft", "cache").stdout
    other = Path(state()["folder"], "notes.txt")
    other.write_text("mine")
    assert "Removed" in run("weft", "cache", "clear").stdout
    assert state()["entries"] == 0 and other.exists()


def test_a_new_project_runs_and_checks_its_kernels(run, unsanitized):
    run("weft", "new", "my 1st app")
    os.chdir("my 1st app")
    run("cmake", "-B", "build", "-G", "Ninja", env={"CC": "clang-22"})
    assert "1000 of 1000" in run("cmake", "--build", "build", "--target", "run", env={"OCL_ICD_VENDORS": ""}).stdout
    program = json.loads(Path(".vscode/launch.json").read_text())["configurations"][0]["program"]
    assert Path(program.replace("${workspaceFolder}", ".")).is_file()
    Path("kernels.cl").write_text("kernel void saxpy() { nonsense; }")
    assert "kernels.cl:1:23: error" in run("cmake", "--build", "build", status=1).stdout


def test_new_leaves_a_folder_in_use_alone(run):
    assert "not empty" in run("weft", "new", ".", status=1).stderr
    assert os.listdir() == ["work.cl"]
