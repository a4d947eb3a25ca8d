import json
import sys
from pathlib import Path

import pytest

OUT_OF_RESOURCES = -5
BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"

# The body starts on line 5. The launch has 4096 work-items in groups of 64, and `v` has 4096 zeros.
KERNEL = """constant int table[4] = {1, 2, 3, 4};
kernel void work(global int *v) {
    local int tile[64], count;
    int own[4] = {0}, g = get_global_id(0), l = get_local_id(0);
    %s
}
"""

FAULTS = {
    "global store": ("v[g + 1] = 1;", "out of bounds", "buffer 'v'", 4095),
    "global load": ("v[g] = v[g ? g : -1];", "out of bounds", "buffer 'v'", 0),
    "far store": ("if (g == 9) v[1L << 40] = 1;", "out of bounds", "buffer 'v'", 9),
    "invented pointer": ("if (g == 9) *(global int *)(v[g] + 64L) = 1;", "out of bounds", "", 9),
    "built-in": ("if (g == 9) vstore4((int4)1, 0, v + 4093);", "out of bounds", "buffer 'v'", 9),
    "endless search": ("if (!g) { while (v[l] != 7) l++; }", "out of bounds", "buffer 'v'", 0),
    "local": ("tile[g == 70 ? 64 : l] = 1;", "out of bounds", "local 'tile'", 70),
    "private": ("v[g] = own[g == 70 ? 4 : 0];", "out of bounds", "private 'own'", 70),
    "private at a fixed index": ("int i = 4; if (g == 70) own[i] = 1;", "out of bounds", "private 'own'", 70),
    "constant": ("v[g] = table[g == 70 ? 4 : 0];", "out of bounds", "constant 'table'", 70),
    "chosen pointer": ("*(g == 70 ? &count + 1 : tile + l) = 1;", "out of bounds", "local 'count'", 70),
    "local race": ("tile[l] = l; if (g == 70) v[g] = tile[0];", "data race", "local 'tile'", 70),
    "write after read": ("if (g == 3) v[g] = v[5]; if (g == 5) v[g] = 1;", "data race", "buffer 'v'", 5),
    "two writes": ("if (g < 2) ((global char *)v)[1] = g;", "data race", "buffer 'v'", 1),
    "atomic after plain": ("if (!l) count = 0; if (!l || g == 1) atomic_inc(&count);", "data race", "local 'count'", 1),
    "uninitialised": (f"if (g != 70) tile[l] = 1; {BARRIER} v[g] = tile[l];", "uninitialised read", "local 'tile'", 70),
    "missed barrier": (f"if (g != 70) {BARRIER}", "divergent barrier", "", 64),
    "two barriers": (f"if (g != 70) {{ {BARRIER} }} else {{ {BARRIER} }}", "divergent barrier", "", 64),
}

SOUND = f"""
    local int4 vectors[64];
    local char bytes[64];
    vectors[l].x = bytes[l] = l;
    if (!l) count = 0;
    event_t copy = async_work_group_copy(tile, v + g - l, 64, 0);
    wait_group_events(1, &copy);
    atomic_add(&count, vectors[63 - l].x + bytes[63 - l] + tile[63 - l]);
    {BARRIER}
    tile[0] = 1;
    {BARRIER}
    tile[l] = l;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    int sum = tile[l ^ 1] + count + (g / v[g] & 0);
    for (int i = 0; i < 3; i++) {{
        sum += sub_group_scan_inclusive_add(l);
        if (l % 3 == i) sum += sub_group_non_uniform_reduce_max(-l);
        else sum += sub_group_non_uniform_reduce_max(l) + sub_group_ballot(l & 1).x;
    }}
    sum += (to_local((int *)tile) != 0) + 2 * (to_private((int *)own) != 0) + 4 * (to_global((int *)v) != 0);
    v[g] = work_group_reduce_add(sum) + as_int(sub_group_reduce_add(exp(l / 7.0f))) % 1000;
"""


@pytest.mark.parametrize("fault", FAULTS)
def test_finds(run, fault):
    body, kind, memory, item = FAULTS[fault]
    Path("fault.cl").write_text(KERNEL % body)
    done = run("weft", "check", "--json=found.json", "tools_subject", "source", "fault.cl", "try", status=1)
    [finding] = json.loads(Path("found.json").read_text())["findings"]
    message = finding.pop("message")
    assert finding == dict(kind=kind, kernel="work", file="<source>", line=5, work_item=[item], memory=memory)
    assert f"<source>:5: {kind} in kernel 'work': {message}\n    5 | {body}\n" in done.stderr
    assert f"event {OUT_OF_RESOURCES if kind == 'out of bounds' else 0}\n" in done.stdout


def test_sound_kernel_is_silent_and_gives_the_usual_result(run):
    Path("sound.cl").write_text(KERNEL % SOUND)
    steps = ["source", "sound.cl", "run", "1"]
    usual = run("tools_subject", "options", "-cl-std=CL3.0", *steps).stdout
    checked = run("weft", "check", "tools_subject", "options", "-cl-std=CL3.0", *steps)
    assert (checked.stdout, checked.stderr) == (usual, "weft check: no findings\n")
    assert run("tools_subject", "options", "-cl-std=CL3.0 -g -cl-opt-disable", *steps).stdout == usual


def test_knows_local_arguments_and_sub_buffers(run, unsanitized):
    script = """
import pyopencl as cl
context = cl.create_some_context(False)
part = cl.Buffer(context, cl.mem_flags.READ_WRITE, 1024).get_sub_region(128, 40)
source = "kernel void k(global int *part, local int *t) { t[get_local_id(0)] = part[get_global_id(0)]; }"
queue = cl.CommandQueue(context)
cl.Program(context, source).build(["-cl-std=CL3.0"]).k(queue, (11,), (8,), part, cl.LocalMemory(28))
queue.finish()
"""
    errors = run("weft", "check", sys.executable, "-c", script, status=1).stderr
    assert "work-item (10) reads 4 bytes at offset 40 of buffer 'part', which has 40 bytes" in errors
    assert "work-item (7) writes 4 bytes at offset 28 of local 't', which has 28 bytes" in errors


def test_cache_keeps_checked_code_apart(run):
    Path("race.cl").write_text(KERNEL % FAULTS["local race"][0])
    run("weft", "compile", "race.cl", "-o", "race.bin")
    steps = ["tools_subject", "binary", "race.bin", "run", "1"]
    for _ in range(2):
        assert not run(*steps).stderr
        assert "data race" in run("weft", "check", *steps, status=1).stderr


def test_passes_the_status_on(run):
    assert "nothing was checked" in run("weft", "check", "tools_subject", "exit", "9", status=9).stderr
