"""Runs of loops.c that several test files share: the fixture `loop_runs` is a LoopRuns."""
import functools

import pytest

N = 1003
SCALE = 8000  # the fastest kernel, with AVX-512, then takes 5 ms or more, which is 20 samples
ENTRIES = {"triad": 20 * SCALE, "may_alias": SCALE, "recurrence": 2 * SCALE,
           "strided_sum": 6 * SCALE, "calls_libm": SCALE}
ISAS = {"sse": (), "avx2": ("-mavx2", "-mfma"), "native": ("-march=native",),
        "avx512": ("-march=skylake-avx512", "-mprefer-vector-width=512")}
NEEDS = {"avx2": {"avx2", "fma", "bmi2"},
         "avx512": {"avx512f", "avx512vl", "avx512dq", "avx512bw", "avx512cd"}}


def needs(isa):
    with open("/proc/cpuinfo") as file:
        is_lacking = not NEEDS.get(isa, set()) <= set(file.read().split())
    return pytest.mark.skipif(is_lacking, reason=f"the CPU lacks {isa}")


ISA_PARAMETERS = [pytest.param(isa, marks=needs(isa)) for isa in ISAS]


class LoopRuns:
    """Each program is built, surveyed and collected once. `isa` is a key of ISAS."""

    def __init__(self, sonde, build):
        self.sonde = sonde
        self.build = build
        lines = (build.sources / "loops.c").read_text().splitlines()
        self.places = {name: f"loops.c:{number}" for name, number in zip(
            ENTRIES, (number for number, text in enumerate(lines, 1) if "for (int i" in text))}

    def program(self, compiler="gcc", isa="sse"):
        return self.build("loops.c", "-O3", "-g", f"-DENTRIES={SCALE}", "-DROUNDS=8", *ISAS[isa],
                          "-lm", compiler=compiler)

    @functools.lru_cache(maxsize=None)
    def _survey(self, program):
        self.sonde.require_perf()
        return self.sonde.collect(program, analysis="survey",
                                  options=("-k", "sampling-interval=0.25"))

    @functools.lru_cache(maxsize=None)
    def _collect(self, analysis, program):
        return self.sonde.collect(program, analysis=analysis, options=(
            "--from", self._survey(program).directory, "--loops", ",".join(self.places.values())))

    def survey(self, compiler="gcc", isa="sse"):
        return self._survey(self.program(compiler, isa))

    def collect(self, analysis, compiler="gcc", isa="sse"):
        """A Run of tripcounts, roofline or dependencies, for the loops of the five kernels."""
        return self._collect(analysis, self.program(compiler, isa))
