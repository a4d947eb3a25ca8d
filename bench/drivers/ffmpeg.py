#!/usr/bin/python3
"""FFmpeg's OpenCL filters on frames of 1280x720, with their upload and download."""

import subprocess
import time

from measure import FEWEST_RUNS, STEADY_SECONDS, chosen, report

HDR = "format=p010,setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc"
# What comes before the upload, the filter, and the format that comes out.
FILTERS = {
    "avgblur": ("format=yuv420p", "avgblur_opencl=3", "yuv420p"),
    "convolution": ("format=yuv420p", "convolution_opencl=0m=0 -1 0 -1 5 -1 0 -1 0", "yuv420p"),
    "erosion": ("format=yuv420p", "erosion_opencl", "yuv420p"),
    "sobel": ("format=yuv420p", "sobel_opencl", "yuv420p"),
    "unsharp": ("format=yuv420p", "unsharp_opencl", "yuv420p"),
    "transpose": ("format=yuv420p", "transpose_opencl", "yuv420p"),
    "nlmeans": ("format=yuv420p", "nlmeans_opencl=r=5", "yuv420p"),
    "colorkey": ("format=rgba", "colorkey_opencl=green:0.3:0.1", "rgba"),
    "overlay": ("format=yuv420p", "split,overlay_opencl=100:100", "yuv420p"),
    "tonemap": (HDR, "tonemap_opencl=t=bt709:tonemap=hable:format=nv12", "nv12"),
}


def time_filter(before: str, name: str, pixels: str) -> tuple[float, float]:
    """The time to the first frame, and that of each later one. A short line is printed for each frame."""
    graph = f"testsrc2=s=1280x720,{before},loop=-1:1,hwupload,{name},hwdownload,format={pixels},crop=16:16"
    command = ["ffmpeg", "-v", "error", "-init_hw_device", "opencl=cl", "-filter_hw_device", "cl", "-filter_complex"]
    output = ["-fps_mode", "passthrough", "-flush_packets", "1", "-f", "framecrc", "-"]
    start, arrivals = time.perf_counter(), []
    with subprocess.Popen([*command, graph, *output], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for line in process.stdout or []:
            if not line.startswith(b"#"):
                arrivals.append(time.perf_counter())
            if len(arrivals) > 2 * FEWEST_RUNS and arrivals[-1] - arrivals[0] > STEADY_SECONDS:
                process.communicate(b"q")
                later = arrivals[len(arrivals) // 2 :]
                return arrivals[0] - start, (later[-1] - later[0]) / (len(later) - 1)
    raise SystemExit(f"{name} failed")


times = {name: time_filter(*FILTERS[name]) for name in chosen(list(FILTERS))}
report("cold", sum(first for first, _ in times.values()))
for name, (_, each) in times.items():
    report(name, each)
