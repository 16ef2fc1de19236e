"""The reasons that Sonde infers from code alone, against the corpus and the compilers."""
import collections
import functools
import re

import pytest

from loop_remarks import compile_with_remarks, sample_everywhere

Loop = collections.namedtuple("Loop", "line has_vector_version kind text remedy")
COMPILERS = ("gcc", "clang")
HELPERS = {"main", "prepare", "begin", "goes_on", "scramble"}
KINDS = {
    "call": "call_exp call_sine call_power call_square_root call_own_function call_through_pointer",
    "early exit": "exit_find_int exit_first_difference exit_on_negative exit_at_sentinel "
                  "exit_on_convergence",
    "dependence": "dependence_smooth dependence_prefix_sum dependence_two_back dependence_hash "
                  "dependence_horner dependence_random dependence_chase dependence_running_total "
                  "dependence_histogram",
    "ordered reduction": "reduction_product reduction_smallest reduction_strided",
    "aliasing": "alias_overlapping alias_bound alias_fields",
    "stride": "stride_sixteen stride_scatter",
    "control flow": "control_store_if control_switch",
    "not profitable": "costly_long_double",
    "outer loop": "nest_add_rows nest_row_sums nest_matrix_vector",
}


def list_loops(sonde, program):
    directory = sample_everywhere(sonde, program)
    loops = collections.defaultdict(list)
    for row in sonde.execute(sonde.tools / "list_reasons", directory).stdout.splitlines():
        function, line, vectorized, *reason = row.split("\t")
        loops[function].append(Loop(int(line), vectorized == "1", *reason))
    return loops


@pytest.fixture(scope="module")
def survey(module_sonde, build):
    """Gives the compilation of the corpus, and each function's loops from the outermost on."""
    @functools.lru_cache(maxsize=None)
    def run(compiler, level):
        compilation = compile_with_remarks(build, "loop_corpus.c", compiler, level)
        kernels = set(compilation.functions) - HELPERS
        loops = list_loops(module_sonde, compilation.program)
        return compilation, {name: loops[name] for name in sorted(kernels)}
    return run


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("kind", KINDS)
def test_each_reason_is_found(survey, compiler, kind):
    _, loops = survey(compiler, "-O3")
    names = KINDS[kind].split()
    assert {name: loops[name][0].kind for name in names} == dict.fromkeys(names, kind)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_call_names_its_callee(survey, compiler):
    _, loops = survey(compiler, "-O3")
    assert loops["call_exp"][0].text == "it calls exp"
    assert loops["call_own_function"][0].text == "it calls scramble"


@pytest.mark.parametrize("compiler", COMPILERS)
def test_unoptimized_code_is_recognized(survey, compiler):
    """clang records no options, so its code has to tell."""
    _, loops = survey(compiler, "-O0")
    assert len(loops) >= 64
    assert {loop.kind for nest in loops.values() for loop in nest} == {"low optimization"}


def test_the_level_is_blamed_only_where_nothing_else_is_in_the_way(survey):
    _, loops = survey("gcc", "-O2")
    higher, _ = survey("gcc", "-O3")
    blamed = [name for name in loops if loops[name][-1].kind == "low optimization"]
    assert len(blamed) >= 30 and loops[blamed[0]][-1].remedy == "Build with -O3."
    assert sum(map(higher.is_vectorized, blamed)) >= 0.9 * len(blamed)
    assert loops["dependence_smooth"][0].kind == "dependence"
    assert loops["dependence_smooth"][0].remedy.endswith("Also build with -O3.")


@pytest.mark.parametrize("compiler, name, flags, edit", [
    *((compiler, *case) for compiler in COMPILERS for case in (
        ("alias_bound", "", ("restrict", "int32_t *a,", "int32_t *restrict a,")),
        ("reduction_product", "-fopenmp-simd",
         ("#pragma omp simd reduction(", "    for",
          "#pragma omp simd reduction(*:product)\n    for")),
        ("reduction_smallest", "-ffast-math", None),
        ("call_square_root", "-fno-math-errno", None))),
    ("gcc", "call_exp", "-ffast-math", None),
    ("clang", "call_exp", "-fno-math-errno -fveclib=libmvec", None),
])
def test_the_remedy_works(survey, build, compiler, name, flags, edit):
    before, loops = survey(compiler, "-O3")
    assert not before.is_vectorized(name) and flags in loops[name][0].remedy
    lines = (build.sources / "loop_corpus.c").read_text().splitlines(keepends=True)
    text = "".join(lines[number - 1] for number in before.functions[name])
    if edit:
        advice, old, new = edit
        assert advice in loops[name][0].remedy
        text = text.replace(old, new)
    (build.sources / f"remedied_{name}.c").write_text(
        "#include <math.h>\n#include <stdint.h>\n" + re.sub("^KERNEL ", "", text))
    after = compile_with_remarks(build, f"remedied_{name}.c", compiler, "-O3", "-c", *flags.split())
    assert after.is_vectorized(name)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_most_reasons_agree_with_the_compiler(survey, compiler):
    """Run with -s to see the figures."""
    compilation, loops = survey(compiler, "-O3")
    pairs = {name: (nest[-1].kind, compilation.of_function(name)[-1].reasons)
             for name, nest in loops.items()
             if compilation.of_function(name) and not compilation.is_vectorized(name)}
    judged = {name: pair for name, pair in pairs.items() if pair[1]}
    differing = {name: pair for name, pair in judged.items() if pair[0] not in pair[1]}
    agreeing = len(judged) - len(differing)
    print(f"{compiler}: {agreeing} of {len(judged)} reasons agree; not {differing}")
    assert len(judged) >= 25 and agreeing >= 0.7 * len(judged)
