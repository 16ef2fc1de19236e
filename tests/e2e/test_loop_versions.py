"""Which loops have a vector version, judged from their code, and how versions are grouped."""
import csv
import functools

import pytest

from loop_remarks import compile_with_remarks, sample_everywhere

OTHER_CPUS = ["-O3 -march=skylake-avx512", "-O3 -march=znver3"]
LEVELS = ["-O0", "-O2", "-O3", "-O3 -mavx2", "-O3 -march=native", *OTHER_CPUS]
KERNELS = ("triad", "may_alias", "recurrence", "strided_sum", "calls_libm")


@functools.lru_cache(maxsize=None)
def versions_of(sonde, program):
    """The versions of the program's loops, by function."""
    listing = sonde.execute(sonde.tools / "list_loops", sample_everywhere(sonde, program)).stdout
    functions = {}
    for row in csv.DictReader(listing.splitlines()):
        functions.setdefault(row["function"].split("::")[-1], []).append(row)
    return functions


def loops_in(versions):
    """The kinds of each loop's versions."""
    loops = {}
    for row in versions:
        loops.setdefault(row["loop"], []).append(row["kind"])
    return list(loops.values())


def has_vector_version(versions):
    return any(row["kind"] == "body" for row in versions)


@pytest.mark.parametrize("flags", LEVELS)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_c_loops_agree_with_the_remarks(module_sonde, build, compiler, flags):
    built = compile_with_remarks(build, "loops.c", compiler, *flags.split())
    found = versions_of(module_sonde, built.program)
    source = (build.sources / "loops.c").read_text().splitlines()
    for name in KERNELS:
        [head] = [line for line in built.functions[name] if "for (" in source[line - 1]]
        assert has_vector_version(found[name]) == built.is_vectorized(name), name
        assert {(row["loop"], row["name"]) for row in found[name]} == {
            (found[name][0]["loop"], f"[loop in {name} at loops.c:{head}]")}


@pytest.mark.parametrize("flags", LEVELS)
def test_fortran_loops_agree_with_the_remarks(module_sonde, build, flags):
    built = compile_with_remarks(build, "loops.f90", "gfortran", "-fno-inline", "-fno-ipa-cp",
                                 *flags.split())
    found = versions_of(module_sonde, built.program)
    source = (build.sources / "loops.f90").read_text().splitlines()
    heads = [number for number, text in enumerate(source, 1) if text.strip() == "do i = 1, n"]
    for name, head in zip(KERNELS, heads, strict=True):
        said = any(built.remarks[line].vectorized for line in range(head, head + 3)
                   if line in built.remarks)
        assert has_vector_version(found[name]) == said, name
        assert len(loops_in(found[name])) == 1, name


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_corpus_agrees_with_the_remarks(module_sonde, build, compiler):
    judged, wrong = 0, []
    for flags in ["-O2", "-O3", "-O3 -mavx2"]:
        built = compile_with_remarks(build, "loop_corpus.c", compiler, *flags.split())
        found = versions_of(module_sonde, built.program)
        names = [name for name in built.functions if "_" in name and name != "goes_on"]
        assert len(names) >= 60
        judged += len(names)
        wrong += [(flags, name, built.is_vectorized(name)) for name in names
                  if has_vector_version(found.get(name, [])) != built.is_vectorized(name)]
    print(f"{compiler}: {judged - len(wrong)} of {judged} agree; not {wrong}")
    assert len(wrong) <= 0.02 * judged, wrong


@pytest.mark.parametrize("flags", OTHER_CPUS)
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_corpus_for_other_cpus(module_sonde, build, compiler, flags):
    """gcc calls two sums vectorized that it only unrolls: their loops have no packed work."""
    built = compile_with_remarks(build, "loop_corpus.c", compiler, *flags.split())
    found = versions_of(module_sonde, built.program)
    differing = {name for name in built.functions if "_" in name and name != "goes_on"
                 and has_vector_version(found.get(name, [])) != built.is_vectorized(name)}
    assert differing == ({"reduction_sum_double", "reduction_strided"} if compiler == "gcc"
                         else set())


@pytest.fixture(scope="module", params=["g++", "clang++"])
def compiler(request):
    return request.param


@pytest.fixture(scope="module")
def shapes(module_sonde, build, compiler):
    return versions_of(module_sonde, build("loop_shapes.cpp", "-O3", compiler=compiler))


def marked_line(build, mark):
    lines = (build.sources / "loop_shapes.cpp").read_text().splitlines()
    return next(number for number, text in enumerate(lines, 1) if f"/* {mark} */" in text)


def body_and_remainder(compiler):
    """clang unrolls the body, and so may have one more vector to do."""
    return ["body", *["vector remainder"] * (compiler == "clang++"), "remainder"]


@pytest.mark.parametrize("flags", [(), ("-g0",)], ids=["lines", "no lines"])
def test_versions_are_one_loop(module_sonde, build, compiler, flags):
    found = versions_of(module_sonde, build("loop_shapes.cpp", "-O3", *flags, compiler=compiler))
    body, *others = found["overlapping"]
    assert len(loops_in(found["overlapping"])) == 1
    assert [body[key] for key in ("kind", "isa", "bits", "lanes", "elements", "multiversioned")] \
        == ["body", "SSE2", "128", "2", "float64", "1"]
    assert any(row["kind"] == "scalar" or row["fallback"] == "1" for row in others)
    assert loops_in(found["apart"]) == [body_and_remainder(compiler)]
    assert found["apart"][0]["multiversioned"] == "0"
    if flags:
        assert body["name"] == f"[loop in overlapping at 0x{body['address']}]"


def test_two_loops_from_one_macro_stay_apart(shapes, compiler):
    assert loops_in(shapes["from_macro"]) == [body_and_remainder(compiler)] * 2


def test_a_loop_from_a_header_is_at_the_users_line(shapes, build):
    assert {row["name"] for row in shapes["from_header"]} == {
        f"[loop in from_header at loop_shapes.cpp:{marked_line(build, 'header')}]"}


def test_unswitched_copies_are_one_loop(shapes):
    [kinds] = loops_in(shapes["unswitched"])
    assert kinds.count("body") == 2


def test_only_the_inner_loop_of_a_nest_is_vectorized(shapes, build):
    outer = shapes["nested"][0]
    inner = [row for row in shapes["nested"] if row["loop"] != outer["loop"]]
    assert (outer["kind"], int(outer["line"])) == ("scalar", marked_line(build, "outer"))
    assert {(row["parent"], int(row["line"])) for row in inner} == {
        (outer["loop"], marked_line(build, "inner"))}
    assert has_vector_version(inner) and inner[-1]["kind"] == "remainder"


@pytest.mark.parametrize("name, trait", [("packed_fields", ""), ("switches", "division"),
                                         ("has_cold_part", "calls")])
def test_scalar_loops_are_whole(shapes, name, trait):
    [kinds] = loops_in(shapes[name])
    assert set(kinds) == {"scalar"}
    assert all(row["doubtful"] == "0" and trait in row["traits"] for row in shapes[name])


@pytest.mark.parametrize("name", ["irreducible", "undecodable", "unknown_jump"])
def test_unreadable_flow_is_doubtful(shapes, name):
    assert [(row["kind"], row["doubtful"]) for row in shapes[name]] == [("scalar", "1")]
