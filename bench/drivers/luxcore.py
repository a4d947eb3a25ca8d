#!/usr/bin/env python3
"""LuxCore's path tracer, checked with its native engine. The steady figure is the time of a million samples."""

import time

import numpy as np
import pyluxcore as lux
from measure import block_means, is_close, report, report_checked

WIDTH, HEIGHT, SAMPLES = 96, 64, 256
SCENE = """
scene.camera.lookat.orig = 0 -5 2
scene.camera.lookat.target = 0 0 0.5
scene.lights.sky.type = constantinfinite
scene.lights.sky.color = 0.4 0.5 0.7
scene.lights.lamp.type = point
scene.lights.lamp.position = 2 -2 4
scene.lights.lamp.gain = 200 200 200
scene.materials.white.type = matte
scene.materials.white.kd = 0.7 0.7 0.7
scene.materials.red.type = glossy2
scene.materials.red.kd = 0.7 0.1 0.1
scene.objects.floor.material = white
scene.objects.floor.vertices = -3 -3 0 3 -3 0 3 3 0 -3 3 0
scene.objects.floor.faces = 0 1 2 2 3 0
scene.objects.pyramid.material = red
scene.objects.pyramid.vertices = -1 -0.5 0 0.5 -1 0 1 0.5 0 -0.5 1 0 0 0 1.5
scene.objects.pyramid.faces = 0 1 4 1 2 4 2 3 4 3 0 4
"""
SETTINGS = f"""
film.width = {WIDTH}
film.height = {HEIGHT}
film.hw.enable = 0
sampler.type = RANDOM
opencl.cpu.use = 1
opencl.gpu.use = 0
opencl.native.threads.count = 0
opencl.task.count = 16384
"""


def properties(text: str) -> lux.Properties:
    parsed = lux.Properties()
    parsed.SetFromString(text)
    return parsed


def await_samples(session: lux.RenderSession, count: float) -> tuple[float, float]:
    """The time at which there are more than so many, and their number then."""
    while True:
        session.UpdateStats()
        if (done := session.GetStats().Get("stats.renderengine.total.samplecount").GetFloat()) > count:
            return time.perf_counter(), done
        time.sleep(0.05)


def render(engine: str) -> tuple[float, float, np.ndarray]:
    """The time to the first samples, that of each later one, and the picture's means over blocks."""
    scene = lux.Scene()
    scene.Parse(properties(SCENE))
    start = time.perf_counter()
    session = lux.RenderSession(lux.RenderConfig(properties(f"{SETTINGS}renderengine.type = {engine}"), scene))
    session.Start()
    first, early = await_samples(session, 0)
    last, count = await_samples(session, early + WIDTH * HEIGHT * SAMPLES)
    session.Stop()
    pixels = np.zeros(HEIGHT * WIDTH * 3, np.float32)
    session.GetFilm().GetOutputFloat(lux.FilmOutputType.RGB, pixels)
    return first - start, (last - first) / (count - early), block_means(pixels.reshape(HEIGHT, WIDTH, 3), 16)


lux.Init()
cold, each, picture = render("PATHOCL")
report("cold", cold)
report_checked("samples", each * 1e6, is_close(picture, render("PATHCPU")[2], 0.04))
