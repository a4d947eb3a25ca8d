"""Other people's programs, unchanged: CLBlast's own tests, FFmpeg's filters beside its native ones, and PyOpenCL."""

import re
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.usefixtures("unsanitized")


@pytest.mark.parametrize("routine", ["xaxpy", "xdot", "xgemv", "xsyrk"])
def test_clblast(run, routine):
    report = run(f"clblast_test_{routine}").stdout
    passed, failed = ([int(n) for n in re.findall(rf"(\d+) test\(s\) {word}", report)] for word in ("passed", "failed"))
    assert sum(passed) > 100 and sum(failed) == 0


def filter_frames(run, filters, *options):
    side = 208
    source = ["-f", "lavfi", "-i", f"testsrc2=size={side}x{side}", "-frames:v", "3"]
    run("ffmpeg", "-nostdin", "-y", *options, *source, "-vf", f"format=gray,{filters}", "-f", "rawvideo", "frames")
    # The two kinds of filter treat the border differently.
    return np.frombuffer(Path("frames").read_bytes(), np.uint8).reshape(3, side, side)[:, 8:-8, 8:-8].astype(int)


@pytest.mark.parametrize(
    ("name", "settings", "tolerance"),
    [
        ("transpose", "dir=clock", 0),
        ("erosion", "coordinates=255", 0),
        ("dilation", "coordinates=255", 0),
        ("convolution", "0m=0 -1 0 -1 5 -1 0 -1 0", 1),
        ("sobel", "scale=1", 1),
        ("avgblur", "sizeX=3:sizeY=3", 2),
    ],
)
def test_ffmpeg(run, name, settings, tolerance):
    device = ["-init_hw_device", "opencl=device", "-filter_hw_device", "device"]
    frames = filter_frames(run, f"hwupload,{name}_opencl={settings},hwdownload,format=gray", *device)
    assert np.abs(frames - filter_frames(run, f"{name}={settings}")).max() <= tolerance


@pytest.fixture
def on_device(run):
    import pyopencl as cl
    import pyopencl.array

    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    assert queue.device.platform.name == "Weft"
    return lambda values: cl.array.to_device(queue, values)


NUMBERS = np.random.default_rng(1).integers(0, 1 << 20, 100_003, np.int32)


def test_pyopencl_reduces_and_scans(on_device):
    from pyopencl import array

    numbers = on_device(NUMBERS.astype(np.int64))
    assert array.max(numbers).get() == NUMBERS.max()
    assert array.dot(numbers, numbers).get() == NUMBERS.astype(np.int64) @ NUMBERS
    assert np.array_equal(array.cumsum(numbers).get(), NUMBERS.cumsum())


def test_pyopencl_selects_and_sorts(on_device):
    from pyopencl import algorithm

    numbers = on_device(NUMBERS)
    odd, count, _ = algorithm.copy_if(numbers, "ary[i] % 2")
    assert np.array_equal(odd.get()[: count.get()], NUMBERS[NUMBERS % 2 == 1])
    sort = algorithm.RadixSort(numbers.context, "int *keys", "keys[i]", ["keys"])
    (ordered,), _ = sort(numbers, key_bits=20)
    assert np.array_equal(ordered.get(), np.sort(NUMBERS))


def test_pyopencl_computes_with_random_complex_numbers(on_device):
    from pyopencl import clmath, clrandom

    real = on_device(np.zeros(NUMBERS.size, np.float32))
    clrandom.PhiloxGenerator(real.context, seed=1).fill_normal(real)
    values = real.get()
    assert abs(values.mean()) < 0.02 and abs(values.std() - 1) < 0.02
    assert np.allclose(clmath.exp(real * np.complex64(1j)).get(), np.exp(values * 1j), atol=1e-6)
