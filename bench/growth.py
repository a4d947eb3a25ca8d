#!/usr/bin/env python3
"""Times the compiler on programs that grow in one way each, from source to the first tier's code.

Each is built at a size and at ten times that size. A ratio of 10 is linear. The times are the compiler's CPU seconds.
"""

import argparse
import resource
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

HEAD = "kernel void k(global float *out, global const float *in, int n{}) {{\nint i = get_global_id(0);\n"


def kernel(lines: list[str], parameters: str = "") -> str:
    return HEAD.format(parameters) + "float x = in[i], y = in[n];\n" + "\n".join(lines) + "\nout[i] = x + y;\n}\n"


def statements(size: int) -> str:
    forms = ["x = x * {0}.5f + y;", "y += in[i + {0}] - x;", "x = x > y ? x - {0} : y;", "y = y * x + {0};"]
    return kernel([forms[j % len(forms)].format(j) for j in range(size)])


def branches(size: int) -> str:
    return kernel([f"if (x > {j}) {{ y += in[i + {j}]; out[{j} * n + i] = x; }} x += y;" for j in range(size)])


def printfs(size: int) -> str:
    return kernel([f'if (x > {j}) printf("%d %f\\n", i + {j}, x);' for j in range(size)])


def math_calls(size: int) -> str:
    return kernel([f"x = sin(x + {j}) + y; y = pow(y, x);" for j in range(size // 2)])


def literal_powers(size: int) -> str:
    return kernel([f"x = pow(x + y, {j}.3f);" for j in range(size)])


def barriers(size: int) -> str:
    step = "if (n > {0}) {{ t[l] = x; barrier(CLK_LOCAL_MEM_FENCE); x += t[(l + {0}) % 64]; }}"
    return kernel(["local float t[64]; int l = get_local_id(0);", *(step.format(j) for j in range(size))])


def image_reads(size: int) -> str:
    reads = [f"x += read_imagef(image, sampler, (float2)(i + {j}, y)).x;" for j in range(size)]
    return kernel(reads, ", read_only image2d_t image, sampler_t sampler")


def formula_calls(size: int) -> str:
    terms = " + ".join(f"{j}.5f * exp(a * {j % 7 + 1} - b) * (a + {j})" for j in range(300))
    formula = f"float formula(float a, float b) {{ return {terms}; }}\n"
    return formula + kernel([f"x += formula(x, y + {j});" for j in range(size)])


def call_layers(size: int) -> str:
    text = "float f0(global const float *in, float x) { return sin(x) + in[(int)x & 63]; }\n"
    for j in range(1, size + 1):
        calls = " ".join(f"case {c}: return f{j - 1}(in, x + {c}) * {c + 2};" for c in range(5))
        text += f"float f{j}(global const float *in, float x) {{ switch ((int)in[{j}]) {{ {calls} }} return x; }}\n"
    return text + kernel([f"x = f{size}(in, x);"])


CASES: dict[Callable[[int], str], int] = {
    statements: 10_000,
    branches: 400,
    printfs: 400,
    math_calls: 400,
    literal_powers: 400,
    barriers: 80,
    image_reads: 49,
    formula_calls: 12,
    call_layers: 6,
}


def seconds(compiler: Path, source: Path, level: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    options = ["--cpu", level, "--assume", "15", "--emit", "obj"]
    subprocess.run([compiler, source, *options], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help="the names of cases; all by default")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--cpu", default="avx2", help="the instruction level")
    arguments = parser.parse_args()
    print(f"{'case':16}{'size':>8}{'seconds':>10}{'ten times':>11}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "k.cl"
        for make, size in CASES.items():
            if arguments.cases and make.__name__ not in arguments.cases:
                continue
            times = []
            for factor in (1, 10):
                source.write_text(make(size * factor))
                times.append(seconds(arguments.build / "lib/weft/weft-compiler", source, arguments.cpu))
            print(f"{make.__name__:16}{size:8}{times[0]:10.2f}{times[1]:11.2f}{times[1] / times[0]:8.1f}", flush=True)


if __name__ == "__main__":
    main()
