"""Intel MPI's own `mpirun -trace` and `mpirun -aps`, once `eval "$(sonde env)"` has run."""

import csv
import re
import shutil

import pytest

import compat
import harness


@pytest.fixture(scope="module")
def environment(intel, intel_prefix):
    """What a site's module and scheduler would set: three ranks, on this host's loopback."""
    hosts = intel_prefix / "hosts"
    hosts.write_text("127.0.0.1\n")
    return {**intel.env, "PATH": f"{intel_prefix}/bin:{harness.SYSTEM_PATH}",
            "I_MPI_HYDRA_BOOTSTRAP": "fork", "I_MPI_HYDRA_HOST_FILE": hosts,
            "I_MPI_HYDRA_IFACE": "lo", "I_MPI_PERHOST": "3"}


def messages(path):
    with open(path) as report:
        return {f"bytes.{row['Sender'][1:]}.{row['Receiver'][1:]}": float(row["Volume(B)"])
                for row in csv.DictReader(report, delimiter=";")}


def test_trace_leaves_a_result_named_for_the_program(sonde, build, intel, environment):
    shutil.copy(intel.build(build, "ring.c"), sonde.cwd / "APP")
    done = compat.run(sonde, "mpirun -trace APP",
                      env={**environment, "PATH": f"{environment['PATH']}:{sonde.cwd}"})
    assert done.stderr.count(compat.INTRODUCTION) == 1
    assert [path.name for path in sonde.cwd.glob("*.stf")] == ["APP.stf"]
    compat.run(sonde, "traceanalyzer --cli -o report.txt --messageprofile APP.stf")
    truth = harness.parse_truth(done.stdout)
    del truth["late_sender_wait"]
    assert messages(sonde.cwd / "report.txt") == truth and len(truth) == 3


def test_trace_works_from_a_moved_tree(sonde, build, intel, environment):
    moved = harness.Sonde(shutil.copytree(sonde.binary.parents[1], sonde.cwd / "moved on", True,
                                          shutil.ignore_patterns("tools")), sonde.cwd)
    shutil.copy(intel.build(build, "ring.c"), sonde.cwd / "APP")
    compat.run(moved, "mpirun -n 2 -trace ./APP 1 0", env=environment)
    functions = compat.run(moved, "traceanalyzer --cli --functionprofile APP.stf").stdout
    assert re.findall(r"^(P\d+);MPI_Finalize;1;", functions, re.M) == ["P0", "P1"]


@pytest.mark.parametrize("option", ["-aps", "-mps"])
def test_the_launcher_runs_aps(sonde, build, intel, environment, option):
    program = intel.build(build, "ring.c")
    compat.run(sonde, f"mpirun -n 2 {option} {program} 5 0", env=environment)
    functions = compat.run(sonde, "aps-report -f -T 0 --format csv aps_result_*").stdout
    assert re.search(r"^MPI_Isend,.*,10$", functions, re.M)
