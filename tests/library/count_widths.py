"""Checks that a built-in takes no more instructions on a vector in one work-item than on as many scalars in a gang.

By default it compiles a sample that has every function once. With --all it surveys every type and width.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

SIGNED = ["int", "char", "long", "short"]
INTEGERS = ["uint", "int", "uchar", "char", "ulong", "long", "ushort", "short"]
REALS = ["float", "double", "half"]
# A shuffle takes a permutation for each pair of registers, and wide elements fill many.
NARROW = ["float", "uint", "half", "ushort", "uchar"]
BITS_OF = {"half": "ushort", "float": "uint", "double": "ulong"} | {t: "u" + t.lstrip("u") for t in INTEGERS}
ROUNDINGS = ["", "_rte", "_rtz", "_rtp", "_rtn"]
FAST = "cos exp exp2 exp10 log log2 log10 recip rsqrt sin sqrt tan"

# Types, arguments and names. a, b and c have the type, u is its unsigned integer, n an int, and # stands for the width.
FUNCTIONS = [
    (INTEGERS, "a", "abs clz ctz popcount bit_reverse"),
    (INTEGERS, "a, b", "abs_diff add_sat sub_sat hadd rhadd min max mul_hi rotate"),
    (INTEGERS, "a, b, c", "clamp mad_hi mad_sat bitselect"),
    (INTEGERS, "a, (T#)5", "rotate"),
    (INTEGERS, "a, (T)1, (T)9", "clamp"),
    (INTEGERS, "a, b, 2, 3", "bitfield_insert"),
    (INTEGERS, "a, 2, 3", "bitfield_extract_signed bitfield_extract_unsigned"),
    ([t for t in INTEGERS if "long" not in t], "a, u", "upsample"),
    (INTEGERS[:2], "a, b", "mul24"),
    (INTEGERS[:2], "a, b, c", "mad24"),
    (INTEGERS + REALS, "a, b, u", "select"),
    (REALS, "a", "degrees radians sign isfinite isinf isnan isnormal signbit"),
    (REALS, "a, b", "min max step isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater"),
    (REALS, "a, b", "isordered isunordered atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter"),
    (REALS, "a, b", "pow powr remainder"),
    (REALS, "a, (T#)2.5f", "pow"),
    (REALS, "a, b, c", "clamp mix smoothstep bitselect fma mad"),
    (REALS, "a", "acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc exp exp2"),
    (REALS, "a", "exp10 expm1 fabs floor ilogb lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi sqrt"),
    (REALS, "a", "tan tanh tanpi tgamma trunc"),
    (REALS, "a, n", "ldexp pown rootn"),
    (REALS, "a, more", "fract modf sincos"),
    (REALS, "a, counts", "frexp lgamma_r"),
    (REALS, "a, b, counts", "remquo"),
    (REALS, "u", "nan"),
    (["float"], "a", " ".join(f"{form}_{name}" for form in ("native", "half") for name in FAST.split())),
    (["float"], "a, b", "native_divide native_powr half_divide half_powr"),
    *((INTEGERS + REALS, "a", f"convert_{to}#{mode}") for to in REALS for mode in ROUNDINGS),
    *((INTEGERS, "a", f"convert_{to}#{sat}") for to in INTEGERS for sat in ("", "_sat")),
    *((REALS, "a", f"convert_{to}#{sat}{mode}") for to in INTEGERS for sat in ("", "_sat") for mode in ROUNDINGS),
    (REALS[:1], "i, halves", "vload_half#"),
    *((REALS[:2], "a, i, halves", f"vstore_half#{mode}") for mode in ROUNDINGS),
]

# These have no scalar form. The second of a pair is what a scalar would do with as much work for each element.
STAND_INS = [
    (SIGNED, "any(a)", "a < 0"),
    (SIGNED, "all(a)", "a < 0"),
    (INTEGERS + REALS, "vload#(i, (global T *)in)", "+a"),
    (INTEGERS + REALS, "vstore#(a, i, (global T *)out)", "+a"),
    (NARROW, "shuffle(a, u)", "u & 1 ? a : u & 2 ? b : c"),
    (NARROW, "shuffle2(a, b, u)", "u & 1 ? a : u & 2 ? b : u & 4 ? c : -a"),
]

KERNEL = """#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef {type} T;
typedef {type}# TN;
kernel void k(global TN *in, global {bits}# *us, global int# *counts, global TN *more, global half *halves,
              global void *out) {{
    size_t i = get_global_id(0);
    TN a = in[i], b = in[i + 64], c = in[i + 128];
    {bits}# u = us[i];
    int# n = counts[i];
    counts += i, more += i;
    {statement};
}}"""

# How much longer than the scalar code the vector code may be: a factor, and a number of instructions.
FACTOR, SLACK = 1.3, 12


class Case(NamedTuple):
    type: str
    vector: str
    scalar: str
    width: int
    cpu: str


def calls() -> Iterator[tuple[list[str], str, str]]:
    for types, arguments, names in FUNCTIONS:
        yield from ((types, f"{name}({arguments})", f"{name}({arguments})") for name in names.split())
    yield from STAND_INS


def survey() -> list[Case]:
    forms = [(width, cpu) for width in (4, 8, 16) for cpu in ("avx2", "avx512")]
    return [Case(t, vector, scalar, *form) for types, vector, scalar in calls() for t in types for form in forms]


def sample() -> list[Case]:
    """Each call once, going round the types and targets."""
    return [
        Case(types[i % len(types)], vector, scalar, 16, ("avx2", "avx512")[i // len(types) % 2])
        for i, (types, vector, scalar) in enumerate(calls())
    ]


def count(compiler: Path, case: Case, is_vector: bool) -> int:
    call = case.vector if is_vector else case.scalar
    statement = call if call.startswith("vstore") else f"((global __typeof__({call}) *)out)[i] = {call}"
    text = KERNEL.format(type=case.type, bits=BITS_OF[case.type], statement=statement).replace("T#", "TN")
    items = 1 if is_vector else case.width
    with tempfile.NamedTemporaryFile("w", suffix=".cl") as source:
        source.write(re.sub("#(?!pragma)", str(case.width) if is_vector else "", text))
        source.flush()
        options = f"-cl-std=CL3.0 --tier 2 --assume 15 --distinct --cpu {case.cpu} --gang {items}x1 --global {items}"
        done = subprocess.run([compiler, source.name, *options.split()], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{case} does not compile:\n{done.stderr}")
    return len(re.findall(r"^\t[a-z]", done.stdout[done.stdout.index("k.gangs:") :], re.M))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("compiler", type=Path, help="the program weft-compiler of a build")
    parser.add_argument("--all", action="store_true", help="survey every overload, and print every count")
    parser.add_argument("--only", default="", help="a regular expression for lines such as 'avx2 uint16 rotate(a, b)'")
    args = parser.parse_args()

    def name(case: Case) -> str:
        return f"{case.cpu} {case.type}{case.width} {case.vector}"

    def measure(case: Case) -> tuple[int, int]:
        return count(args.compiler, case, True), count(args.compiler, case, False)

    cases = [case for case in (survey() if args.all else sample()) if re.search(args.only, name(case))]
    failures = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for case, (vector, scalar) in zip(cases, pool.map(measure, cases), strict=True):
            too_long = vector > FACTOR * scalar + SLACK
            failures += too_long
            if too_long or args.all:
                print(f"{name(case)}: {vector} instructions against {scalar}{', too many' * too_long}", flush=True)
    print(f"{failures} of {len(cases)} are too long")
    return int(failures > 0 or not cases)


if __name__ == "__main__":
    sys.exit(main())
