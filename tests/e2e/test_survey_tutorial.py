"""Each step of docs/survey-tutorial.md shows what the page says it shows."""

import pytest
from harness import REPOSITORY


@pytest.mark.parametrize("flags, verdict, reason", [
    ("-O1", "Scalar", "-O3"),
    ("-O3", "Scalar", "restrict"),
    ("-O3 -DNO_OVERLAP", "Vectorized", "-ffast-math"),
    ("-O3 -DNO_OVERLAP -ffast-math", "Vectorized", ""),
])
def test_step(sonde, build, flags, verdict, reason):
    program = build(REPOSITORY / "examples" / "matvec.c", *flags.split())
    rows = sonde.collect(program, 200000 if "-ffast-math" in flags else 20000,
                         analysis="survey").report("survey")
    assert (rows[0]["Function"], rows[0]["Verdict"]) == ("matvec", verdict)
    assert reason in rows[0]["Remedy"] and bool(reason) == bool(rows[0]["Remedy"])
    # The code after its call of a function that never returns must not close a loop.
    assert not [row for row in rows if row["Function"].startswith("__libc_start_main")]
