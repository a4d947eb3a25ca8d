"""What the pipeline makes of OpenCL C, above all the kind of access that it chooses. passes/ has each pass alone."""

import os
import re
import subprocess

import pytest

TABLES = "constant float table[50] = {1, 2, 3}; constant double wide[20] = {1, 2, 3};"
ID = "int i = get_global_id(0), l = get_local_id(0);"


@pytest.fixture
def dump(tmp_path):
    def run(body, after, *options, gang="16x1", prefix=""):
        source = tmp_path / "k.cl"
        source.write_text(f"{prefix} kernel void k(global float *out, global const float *in, int n) {{ {ID} {body} }}")
        command = [
            os.environ["WEFT_COMPILER"],
            source,
            "--assume",
            "15",
            "--gang",
            gang,
            "--dump-after",
            after,
            *options,
        ]
        done = subprocess.run(
            command, capture_output=True, text=True, check=True, env=os.environ | {"WEFT_VERIFY": "1"}
        )
        return "\n".join(re.findall(r"^define.*?^}", done.stdout, re.S | re.M))

    return run


def test_isolate_keeps_only_what_the_kernel_calls(dump):
    ir = dump(
        "out[i] = used(1);", "link_library", prefix="int used(int x) { return x; } int unused(void) { return 2; }"
    )
    assert "program.used" in ir and "unused" not in ir


@pytest.mark.parametrize(("cpu", "fused"), [("avx2", True), ("sse4.2", False)])
def test_arithmetic_settles_contraction_and_drops_fast_math(dump, cpu, fused):
    ir = dump("out[i] = in[i] * in[0] + in[1] / 3;", "settle_arithmetic", "-cl-fast-relaxed-math", "--cpu", cpu)
    assert ("llvm.fma" in ir) == fused
    assert not re.search(r"fmuladd|fdiv|reassoc|nnan| fast ", ir)


def test_item_inlines_and_gives_barriers_all_memory(dump):
    ir = dump("local float t[9]; t[l] = in[i]; barrier(1); out[i] = t[0];", "simplify")
    assert ir.count("define") == 1 and re.search(r"weft.barrier\(ptr %\d+, ptr %\d+, ptr %\d+\)", ir)


def test_item_copies_only_the_case_that_a_call_reaches(dump):
    cases = "".join(f"case {c}: p[{c}] = p[{c + 1}] * p[{c + 2}]; break;" for c in range(100))
    prefix = f"void pick(global float *p, int c) {{ switch (c) {{ {cases} }} }} void advance(int *c) {{ ++*c; }}"
    ir = dump("int c = 6; advance(&c); pick(out, c); advance(&c); pick(out, c);", "lower_ids", prefix=prefix)
    assert ir.count("fmul") == 2 and "call void @program" not in ir


def test_item_sees_through_a_volatile_variable_and_keeps_its_stores(dump):
    ir = dump("volatile int at = i; out[at] = in[at];", "simplify")
    assert "load volatile" not in ir and ir.count("store volatile") == 1


def test_arguments_folds_known_values(dump):
    assert "4.200000e+01" in dump("out[i] = n;", "propagate_arguments", "--arg", "2=42")


def test_ids_leaves_no_query(dump):
    assert "__weft_" not in dump("out[i + l] = get_num_groups(n) + get_global_offset(1);", "lower_ids")


def test_optimise_unrolls_the_steps_of_a_reduction(dump):
    body = """local float t[64]; t[l] = in[i];
        for (int s = 32; s; s /= 2) { barrier(1); if (l < s) t[l] += t[l + s]; } out[i] = t[l];"""
    assert dump(body, "commit_conversions", "--tier", "2").count("weft.barrier") == 6


def test_optimise_takes_a_switch_into_a_loop_with_two_entries(dump):
    body = """switch (i) { case 1: goto second; case 4: return; case 7: out[n] = 1; }
        first: out[i] += in[n]; second: out[i] *= in[l]; if (out[i] < 9) goto first;"""
    assert "fmul" in dump(body, "normalise", "--tier", "2")


@pytest.mark.parametrize(
    ("new", "extra", "is_sum"),
    [
        ("as_float(old) + in[i]", "", True),
        ("as_float(old) - 2", "", True),
        ("2 - as_float(old)", "", False),
        ("as_float(old) + as_float(old)", "", False),
        ("as_float(old) + as_float(old ^ 1)", "", False),
        ("as_float(old) + 2", "out[i + 1] += 1;", False),
        ("as_float(old) + n", "n++;", False),
    ],
)
def test_optimise_finds_a_float_sum_in_an_exchange_loop(dump, new, extra, is_sum):
    body = f"""volatile global uint *sum = (global uint *)out; uint old;
        do {{ old = *sum; {extra} }} while (atomic_cmpxchg(sum, old, as_uint({new})) != old);"""
    ir = dump(body, "commit_conversions")
    assert ("atomicrmw f" in ir, "cmpxchg" in ir) == (is_sum, not is_sum)


def test_rows_are_unrolled_less_in_a_wide_gang(dump):
    body = "float s = 0; for (int j = 0; j < n; j++) s += in[i * 1000 + j] / (s * s + 1) + s / 3; out[i] = s;"
    loads = [dump(body, "split_regions", "--tier", "2", gang=gang).count("load float") for gang in ("16x1", "16x16")]
    assert loads[0] > loads[1]


def test_scalarise_leaves_no_vector(dump):
    assert not re.search(r"<\d+ x ", dump("vstore4(vload4(i, in).wzyx + as_uchar4(n).y, i, out);", "merge_allocas"))


def test_scalarise_keeps_the_full_vectors_of_a_large_kernel(dump):
    body = "float16 x = vload16(i, in);" + "x = x * x + 1;" * 300 + "vstore16(x, i, out);"
    assert "<16 x float>" in dump(body, "lower_addresses", gang="0x0")


def test_local_soa_makes_local_vectors_contiguous(dump):
    body = "local float4 t[64]; t[l] = in[i]; barrier(1); out[i] = t[l + 1].x * t[l].w;"
    assert "shufflevector" not in dump(body, "clean", "--local", "16,1,1").replace("poison, <16 x i32> zero", "")


def test_scalarise_clears_a_private_array_in_its_own_elements(dump):
    ir = dump("double d[99] = {0}; d[n] = in[i]; out[i] = d[n / 2];", "merge_allocas")
    assert "store i64 0" in ir and "store i32 0" not in ir


def test_merged_allocas_let_swapped_rows_be_interleaved(dump):
    body = """float a[40], b[40], *old = a, *new = b;
        for (int j = 0; j < n; j++) a[j] = in[i + j];
        for (int t = 0; t < n; t++) {
            for (int j = 1; j < n; j++) new[j] = old[j - 1] + old[j];
            float *spare = old; old = new; new = spare;
        }
        out[i] = old[n - 1];"""
    assert not re.search("gather|scatter", dump(body, "clean"))


def test_addresses_splits_off_constants_and_places_private_arrays(dump):
    ir = dump("float p[9]; p[n] = in[(uint)i + 3]; out[i] = p[i % 9];", "lower_addresses")
    assert "alloca" not in ir and re.search(r"getelementptr i8, ptr %\d+, i64 12", ir)


def test_narrow_joins_the_channels_of_a_pixel(dump):
    ir = dump("uchar4 p = ((global const uchar4 *)in)[i]; out[i] = p.x + p.y * p.z - p.w;", "tidy")
    assert "load i8" not in ir and "load i32" in ir


def test_normalise_removes_switches(dump):
    body = """switch (i) { case 1: out[1] = 2; break; case 5: out[n] = in[0]; break; case 9: out[2] += 3; return; }
        out[i] = 1;"""
    ir = dump(body, "normalise")
    assert "switch" not in ir and ir.count("ret void") == 1


@pytest.mark.parametrize(("size", "regions"), [("16,1,1", 0), ("64,1,1", 2)])
def test_regions_cuts_at_barriers_unless_the_gang_is_the_group(dump, size, regions):
    ir = dump("float x = in[i]; barrier(1); out[i] = x;", "split_regions", "--local", size)
    assert len(re.findall(r"define.*weft.region", ir)) == regions
    assert ir.count("weft.save") == regions // 2


@pytest.mark.parametrize(
    "body",
    [
        "out[i] = in[i + n];",
        "out[(uint)i + n] = in[n];",
        "out[i] = in[4095 - i] + in[i / 2];",
        "vstore3(vload3(i, in).zxy, i, out);",
        "float s = 0; for (int j = 0; j < 64; j++) s += in[i * 64 + j]; out[i] = s;",
        "float p[4] = {1, 2, 3, in[0]}; p[i * i % 4] = 5; out[i] = p[i * i * i % 3];",
        "out[i] = table[(int)in[i]];",
        "float x; if (in[i] > 0) x = in[i + n]; else x = in[i + 7]; out[i] = x;",
        "float2 x = in[i] > 0 ? vload2(i + n, in) : vload2(i, in); out[i] = x.x / x.y;",
        "int j = in[i]; out[i] = wide[j] * wide[j + 1];",
    ],
)
def test_regular_accesses_need_no_gather(dump, body):
    ir = dump(body, "clean", "--tier", "2", "--global", "4096,1,1", prefix=TABLES)
    assert "x float>" in ir and "gather" not in ir and "scatter" not in ir


def test_a_masked_window_of_bytes_needs_no_gather(dump):
    body = """local uchar t[512]; int y = get_local_id(1), least = 255; t[y * 16 + l] = n; barrier(1);
        if (in[i + y] == 0) return;
        for (int j = 0; j < 25; j++) least = min(least, (int)t[(y + j / 5) * 21 + l + j % 5]);
        out[y * 4096 + i] = least;"""
    assert "gather" not in dump(body, "clean", "--tier", "2", "--local", "16,16,1", gang="64x1")


def test_distant_bytes_are_gathered_as_words(dump):
    ir = dump("if (in[i]) out[i] = ((global uchar *)in)[i * 1000];", "clean", "--tier", "2", "--global", "4096,1,1")
    assert "gather.v16i8" not in ir


def test_indices_from_memory_are_gathered(dump):
    assert "llvm.masked.gather" in dump("out[i] = in[(int)in[i]];", "clean")


def test_records_are_loaded_whole_under_a_mask(dump):
    body = "if (in[i]) { float4 p = ((global const float4 *)in)[(int)in[i]]; out[i] = p.x * p.y + p.z; }"
    assert "gather" not in dump(body, "clean")


def test_a_small_buffer_is_a_table(dump):
    assert "gather" not in dump("out[i] = in[(int)out[i]];", "clean", "--tier", "2", "--bytes", "1=200")


@pytest.mark.parametrize(("rest", "has_copy"), [("", True), ("out[0] = 1;", False), ('printf("a");', False)])
def test_private_copies_serve_a_buffer_that_nobody_looks_at(dump, rest, has_copy):
    body = "atomic_inc((global int *)out + (int)in[i]);" + rest
    ir = dump(body, "clean", "--tier", "2", "--distinct", "--bytes", "0=1000")
    assert bool(re.search(r"atomicrmw add .*, i32 1 ", ir)) != has_copy


def test_the_last_lane_of_an_empty_part_is_a_real_one(dump):
    ir = dump("if (i == n) out[3] = i / 3;", "clean", "--tier", "2", gang="16x4")
    counted = re.findall(r"llvm.ctlz.i\d+\(i\d+ (%\d+)", ir)
    assert counted and all(re.search(rf"{bits} = (or .*, 1|zext .*)\n", ir) for bits in counted)


def test_a_reflected_border_is_speculated_on(dump):
    body = "out[i] = in[i < 2 ? 3 - i : i] + in[min(2 * n - i, i)];"
    ir = dump(body, "clean", "--tier", "2", "--global", "4096,1,1", "--distinct")
    assert re.search(r"(%\d+) = load <16 x float>.*\n(.*\n){0,6}.*fadd <16 x float> \1", ir)


def test_parts_share_their_loads(dump):
    body = "int y = get_global_id(1); out[y * 16 + i] = in[i] * y;"
    ir = dump(body, "clean", "--tier", "2", "--global", "16,64,1", gang="16x4")
    assert ir.count("load <16 x float>") == 1 and ir.count("store <16 x float>") == 4


def test_large_output_is_streamed(dump):
    assert "nontemporal" in dump("out[i] = in[i];", "clean", "--tier", "2", "--large", "--global", "4096,1,1")


def test_a_counter_is_updated_once_for_the_gang(dump):
    assert dump("out[atomic_inc((global int *)in)] = i;", "clean", gang="16x4").count("atomicrmw") == 1


def test_widened_halves_are_fenced_from_shuffles(dump):
    assert "arithmetic.fence" in dump("vstore4(vload_half4(i, (global const half *)in), i, out);", "drop_dead_code")


def test_masks_cross_blocks_at_full_width_below_avx512(dump):
    ir = dump("float x = in[i]; while (x < n) x *= 2; out[i] = x;", "drop_dead_code", "--cpu", "avx2", gang="8x1")
    assert "phi <8 x i32>" in ir and "phi <8 x i1>" not in ir


def test_no_shuffle_takes_over_a_masked_load(dump):
    body = "out[i] = (uint)(n - i) < 256 ? in[n - i] : 7;"
    assert re.search(r"fence.*\n.*shufflevector", dump(body, "drop_dead_code"))


KEEP = "__attribute__((noinline))"


def functions(ir):
    return len(re.findall("^define", ir, re.M))


def test_noinline_is_honoured_and_the_function_is_vectorised(dump):
    prefix = f"{KEEP} float f(global const float *p, int at, float x) {{ return p[at] * x; }}"
    ir = dump("out[i] = f(in, i, 2) + f(in, i + n, 3);", "clean", "--tier", "2", "--global", "64", prefix=prefix)
    assert ir.count("call void @program.f") == 2 and "fmul <16 x float>" in ir and "gather" not in ir


def test_a_function_with_a_barrier_is_inlined(dump):
    prefix = f"{KEEP} void wait(void) {{ barrier(1); }} {KEEP} void outer(void) {{ wait(); }}"
    assert functions(dump("out[i] = 1; outer(); out[i + 1] += 1; outer();", "lower_ids", prefix=prefix)) == 1


@pytest.mark.parametrize("tier", ["1", "2"])
def test_code_grows_with_the_source_and_not_with_its_paths(dump, tier):
    prefix = "float f0(float x) { return sin(x); }"
    prefix += "".join(f"float f{j + 1}(float x) {{ return f{j}(x) * f{j}(x + 1) - f{j}(-x); }}" for j in range(30))
    assert dump("out[i] = f30(in[i]);", "lower_ids", "--tier", tier, prefix=prefix).count("\n") < 30000


def test_the_second_tier_inlines_more(dump):
    body = "float x = in[i];" + "x = tan(x) + 1;" * 80 + "out[i] = x;"
    assert ["@weft._Z3tanf.call" in dump(body, "lower_ids", "--tier", tier) for tier in "12"] == [True, False]


def test_a_private_array_stays_interleaved_in_a_subroutine(dump):
    prefix = f"{KEEP} void fill(float *p, int n, float x) {{ for (int j = 0; j < n; j++) p[j] = x * j; }}"
    body = "float a[50], b[60]; fill(a, n, in[i]); fill(b + 1, n, a[n / 2]); out[i] = b[n / 3];"
    assert not re.search(
        "gather|scatter|shufflevector <16 x float> %\\d+, <16 x float> %", dump(body, "clean", prefix=prefix)
    )


def test_a_long_function_is_cut_into_stretches(dump):
    body = "float x = in[i];" + "if (x > n) x = x * in[n] + 1; x -= in[i + 1];" * 500 + "out[i] = x;"
    assert functions(dump(body, "lower_ids")) > 3


@pytest.mark.parametrize(("cores", "is_masked"), [("any", True), ("zen3", False)])
def test_local_memory_is_blended_where_masked_stores_are_slow(dump, cores, is_masked):
    body = "local float t[64]; t[l] = 0; barrier(1); if (in[i] > 0) t[l] = n; barrier(1); out[i] = t[63 - l];"
    options = ["--cpu", "avx2", "--cores", cores, "--tier", "2", "--local", "64"]
    assert ("masked.store" in dump(body, "clean", *options, gang="8x1")) == is_masked


def test_global_memory_is_never_blended(dump):
    ir = dump("if (in[i] > 0) out[i] = n;", "clean", "--cpu", "avx2", "--cores", "zen3", "--tier", "2", gang="8x1")
    assert "masked.store" in ir
