"""The snapshot's first finding for programs whose limit is known, on an idle or a loaded machine.

Each limit takes most of its program's time, which is given in CPU time, and every bound leaves it
several times the room that sampling needs."""

import os
import shlex
import shutil
import subprocess

import pytest

from harness import REPOSITORY, Run
from mpi_jobs import OPEN_MPI

CPUS = sorted(os.sched_getaffinity(0))
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="this machine has one CPU")
PASSIVE = {"OMP_WAIT_POLICY": "passive"}


@pytest.fixture(scope="module")
def limited(build):
    return build("limited.c", "-fopenmp", "-pthread")


def snapshot(sonde, *command, analysis="performance-snapshot", **options):
    return Page(sonde.collect(*command, analysis=analysis, **options))


class Page:
    def __init__(self, run):
        self.run = run
        self.summary = run.summary()
        page = self.summary["snapshot"]
        self.findings = page["findings"]
        self.ids = [finding["id"] for finding in self.findings]
        self.metrics = {metric["id"]: metric for metric in page["metrics"]}
        savings = [finding["saving_s"] for finding in self.findings]
        assert savings == sorted(savings, reverse=True)
        assert all(0 < saving <= self.summary["elapsed_s"] for saving in savings)
        assert self.summary["advice"] == [{key: finding[key] for key in
                                           ("finding", "evidence", "next")}
                                          for finding in self.findings]
        assert all(metric["value"] is not None or metric["detail"] for metric in page["metrics"])

    def expect_first(self, name, analysis, place=""):
        assert self.ids[:1] == [name], self.run.stderr
        first = self.findings[0]
        assert place in first["evidence"]
        assert first["analysis"] == analysis and f"sonde collect {analysis} -- " in first["next"]
        text = self.run.stderr
        assert first["next"] in text and f"1 {first['finding']}" in text
        return first

    def value(self, name):
        return self.metrics[name]["value"]


def test_scalar_compute(sonde, limited):
    page = snapshot(sonde, limited, "scalar")
    first = page.expect_first("vectorization", "survey", "recur (limited.c:")
    assert shlex.split(first["next"])[-2:] == [str(limited), "scalar"]
    assert page.value("vectorization") < 0.1 and page.metrics["vectorization"]["estimate"]
    assert page.summary["interval_s"] == pytest.approx(0.01, rel=0.01)
    assert not {"mpi_time", "openmp_serial", "lock_contention"} & set(page.metrics)
    for name in ("ipc", "memory_stalls"):
        metric = page.metrics[name]
        assert metric["value"] is not None or metric["detail"][:20] in page.run.stderr
    assert "snapshot" not in sonde.run("report", "summary", "-r", page.run.directory, "--format",
                                       "json", "--time-filter", "0:0.1").stdout.split('"')


def test_memory_latency(sonde, limited):
    page = snapshot(sonde, limited, "latency")
    first = page.expect_first("memory", "memory-access")
    assert page.value("memory_stalls") is not None or "estimate" in first["evidence"]
    assert 1 <= page.value("process_footprint") / page.run.truth["bytes"] < 1.5


@needs_two_cpus
def test_lock_contention(sonde, limited, deny_perf):
    page = snapshot(sonde, limited, "lock", deny_perf=deny_perf)
    page.expect_first("lock_contention", "threading", "update_table")
    assert page.value("lock_contention") > 0.3


@needs_two_cpus
@pytest.mark.parametrize("env", [{}, PASSIVE], ids=["spinning", "sleeping"])
def test_serial_openmp(sonde, limited, env):
    page = snapshot(sonde, limited, "serial", env=env)
    page.expect_first("openmp_serial", "threading", "prepare_alone")
    assert page.value("openmp_serial") > 0.5


@needs_two_cpus
def test_openmp_imbalance_in_detail(sonde, build, limited):
    """A sample in the runtime's constructor has the stack of a worker, and must not make one."""
    library = build("slow_start.c", "-shared", "-fPIC", name="libgomp.so.slow")
    page = snapshot(sonde, "env", f"LD_PRELOAD={library}", limited, "uneven",
                    analysis="hpc-performance", env=PASSIVE)
    page.expect_first("openmp_imbalance", "threading")
    assert page.summary["snapshot"]["detailed"] and page.summary["survey"]["loops"]
    assert page.summary["interval_s"] <= 0.00101


@needs_two_cpus
def test_mpi_imbalance(sonde, build):
    program = OPEN_MPI.build(build, "limited_ranks.c")
    page = Page(OPEN_MPI.collect(sonde, 2, program, analysis="performance-snapshot"))
    first = page.expect_first("mpi_imbalance", "trace", "rank 1 works")
    assert first["next"].startswith("mpirun -np 2 ") and "MPI_Barrier" in first["evidence"]
    assert page.value("mpi_imbalance") <= page.value("mpi_time")
    assert page.value("host_footprint") > page.value("process_footprint")


@needs_two_cpus
def test_costly_communication(sonde, build):
    """Time without a CPU excuses as much time in MPI, so a busy machine may leave no finding."""
    program = OPEN_MPI.build(build, "limited_ranks.c")
    page = Page(OPEN_MPI.collect(sonde, 2, program, "talk", analysis="performance-snapshot"))
    assert "mpi_imbalance" not in page.ids and page.value("mpi_time") > 0.1
    if page.value("mpi_time") - sum(map(page.value, ("mpi_imbalance", "interference",
                                                     "oversubscription"))) > 0.15:
        [finding] = [each for each in page.findings if each["id"] == "mpi_time"]
        assert "MPI_Allreduce" in finding["evidence"] and finding["analysis"] == "trace"


@pytest.mark.parametrize("limit, analysis, place", [
    ("kernel", "hotspots", "map_pages"), ("allocation", "memory-consumption", "churn_blocks")])
def test_overheads(sonde, limited, limit, analysis, place):
    snapshot(sonde, limited, limit).expect_first(limit, analysis, place)


def test_a_few_samples_make_no_finding(sonde, limited):
    """The sleep makes the run long enough to judge, and the allocator gets 6 samples."""
    page = snapshot(sonde, "sh", "-c", f"sleep 1.5; {limited} allocation",
                    options=["--knob", "sampling-interval=100"])
    assert page.summary["snapshot"]["judged"] and "allocation" not in page.ids


def test_unoptimized_code(sonde, build):
    page = snapshot(sonde, build("limited.c", "-O0", "-fopenmp", "-pthread"), "scalar")
    page.expect_first("unoptimized", "performance-snapshot")


def test_an_attach_does_not_overlook_the_kernel(sonde, limited):
    """No sample may meet the kernel there. The wait for the attach can be a finding too."""
    sonde.require_perf()
    directory = sonde.cwd / "result"
    program = sonde.start(limited, "io", "wait", stdin=subprocess.PIPE)
    assert program.stdout.readline() == "ready\n"
    collector = sonde.start(sonde.binary, "collect", "performance-snapshot", "-r", directory,
                            "--target-pid", program.pid)
    assert any("attached" in line for line in collector.stderr)
    sonde.finish(program, input="\n")
    page = Page(Run(sonde, directory, sonde.finish(collector)))
    assert {"kernel", "io"} & set(page.ids)
    assert page.value("io_time") is None or "io" in page.ids


def test_a_paused_run_has_no_zeros(sonde):
    page = snapshot(sonde, "true", options=["--start-paused"])
    assert page.value("cpu_utilization") is None and page.value("io_time") is None
    assert "Without its pauses" in page.run.stderr


def test_io(sonde, limited):
    page = snapshot(sonde, limited, "io")
    page.expect_first("io", "io")
    assert page.value("io_time") > 0.5 and not page.metrics["io_time"]["estimate"]


def test_sleep(sonde, limited):
    page = snapshot(sonde, limited, "sleep")
    page.expect_first("waiting", "threading", "main")
    assert page.value("vectorization") is None


@needs_two_cpus
def test_healthy_program_among_busy_ones(sonde, limited):
    """It waits for the CPUs that others take, which is no fault of its own."""
    pin = ["taskset", "-c", f"{CPUS[0]},{CPUS[1]}"]
    others = [sonde.start("taskset", "-c", cpu, "sh", "-c", "while :; do :; done")
              for cpu in CPUS[:2]]
    try:
        page = snapshot(sonde, *pin, limited, "healthy")
    finally:
        for other in others:
            other.kill()
            other.communicate()
    assert page.ids == [] and "Nothing stands out" in page.run.stderr
    assert not any(metric["alarm"] for metric in page.metrics.values())
    assert page.value("vectorization") > 0.9 and page.value("oversubscription") < 0.05


@needs_two_cpus
def test_bad_pinning(sonde, limited):
    snapshot(sonde, limited, "pinned").expect_first("pinning", "threading", "wanted 1 CPU")


def test_oversubscription(sonde, limited):
    """On a large machine, confining the threads is what keeps the test short."""
    cpus = ",".join(map(str, CPUS[:2]))
    page = snapshot(sonde, "taskset", "-c", cpus, limited, "crowded", 8)
    assert page.ids[0] in ("oversubscription", "pinning")
    assert os.cpu_count() > 2 or page.ids[0] == "oversubscription"
    assert page.value("oversubscription") > 0.3


def test_short_run_is_not_judged(sonde):
    page = snapshot(sonde, "true", options=["--knob", "sampling-interval=1000"])
    assert not page.summary["snapshot"]["judged"] and not page.findings
    assert "too short to judge" in page.run.stderr


@pytest.mark.real_program
def test_gromacs(sonde):
    for name in ("topol.top", "grompp.mdp"):
        shutil.copy(REPOSITORY / "tests/programs/inputs" / name, sonde.cwd)
    sonde.execute("gmx", "grompp", "-c", "/usr/share/gromacs/top/spc216.gro")
    page = snapshot(sonde, "gmx", "mdrun", "-ntmpi", "1", "-ntomp", "1", "-nsteps", "1000",
                    analysis="hpc-performance")
    assert page.value("vectorization") > 0.5
    assert not {"vectorization", "oversubscription", "lock_contention"} & set(page.ids)
