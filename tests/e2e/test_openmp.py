"""OpenMP's regions and waits, with libgomp and libomp, against what the same run measured."""

import json
import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness import REPOSITORY, TICK_S

PROGRAMS = REPOSITORY / "tests" / "programs"
BUILDS = {"gcc": ("omp.c", "gcc"), "clang": ("omp.c", "clang"), "gfortran": ("omp.f90", "gfortran")}


def regions(run, *options):
    """The rows by the function that holds the region, without module and suffix."""
    rows = run.report("openmp", *options)
    named = {row["Function"].split("::")[-1].split(".")[0]: row for row in rows}
    assert len(named) == len(rows), rows
    return named


def serial_and_recorded(run, *options):
    text = run.sonde.run("report", "openmp", "-r", run.directory, *options).stdout
    return map(float, re.search(r"all regions: ([\d.]+) s of ([\d.]+) s", text).groups())


def one_sample(run):
    """A sample and an event within a microsecond of each other may be taken in either order."""
    return 1.5 * (TICK_S if run.perf_denied else 0.001)


def library_of(compiler, name):
    found = subprocess.run([compiler, f"-print-file-name={name}"], capture_output=True, text=True)
    return Path(found.stdout.strip()).resolve()


@pytest.fixture(scope="module", params=BUILDS)
def basic(request, module_sonde, build, deny_perf):
    source, compiler = BUILDS[request.param]
    program = build(source, "-fopenmp", "-fno-inline", compiler=compiler)
    run = module_sonde.collect(program, analysis="threading", deny_perf=deny_perf,
                               env={"OMP_WAIT_POLICY": "active"})
    run.source = source
    return run


def test_instances_are_exact(basic):
    assert {name: (int(row["Instances"]), int(row["Threads"]))
            for name, row in regions(basic).items()} == {
                "skewed": (basic.truth["instances"], 2), "balanced": (basic.truth["instances"], 2)}


def test_a_region_is_named_by_its_directive(basic):
    lines = (PROGRAMS / basic.source).read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "omp parallel num" in text)
    assert regions(basic)["skewed"]["Region"].endswith(f"skewed at {basic.source}:{line}")


def test_elapsed_time_and_imbalance(basic):
    skewed = regions(basic)["skewed"]
    assert float(skewed["Elapsed Time"]) == pytest.approx(basic.truth["skewed"], rel=0.1)
    assert float(skewed["Imbalance"]) == pytest.approx(basic.truth["imbalance"], rel=0.1)
    assert float(skewed["Potential Gain"]) == pytest.approx(basic.truth["imbalance"] / 2, rel=0.1)


def test_serial_time(basic):
    """The program cannot time its own loading and exit, which are serial too."""
    serial, recorded = serial_and_recorded(basic)
    assert basic.truth["main"] - 0.001 <= recorded <= basic.summary()["elapsed_s"] + 0.001
    parallel = basic.truth["skewed"] + basic.truth["balanced"]
    assert serial == pytest.approx(recorded - parallel, rel=0.1)


def test_spinning_is_the_cpu_time_beside_the_work(basic):
    skewed = regions(basic)["skewed"]
    rows = basic.report("hotspots", "--filter", f"region={skewed['Region']}")
    assert sum(float(row["Spin Time"]) for row in rows) == \
        pytest.approx(float(skewed["Spin Time"]), abs=1e-3)
    in_runtime = [row for row in rows if "omp.so" in row["Module"]]
    assert sum(float(row["CPU Time"]) - float(row["Spin Time"]) for row in in_runtime) < 0.02
    assert sum(float(row["Spin Time"]) for row in rows
               if row["Function"].endswith("work")) < one_sample(basic)


def test_all_members_have_the_stack_that_opened_the_region(basic):
    region = regions(basic)["skewed"]["Region"]
    ways = Counter()
    for stack, seconds in basic.folded("--filter", f"region={region}").items():
        names = [frame.split("::")[-1] for frame in stack]
        if "work" in names:
            ways[tuple(names[:names.index("work")])] += seconds
    (way, seconds), = ways.most_common(1)
    assert sum(ways.values()) - seconds < one_sample(basic)
    assert way[0] == "_start" and way.index("main") < way.index("skewed")
    assert not re.search(r"gomp|kmp|run_|wrap_|func@", " ".join(way[way.index("main"):]), re.I)


def time_under(run, region, pattern):
    return sum(seconds for stack, seconds in run.folded("--filter", f"region={region}").items()
               if any(re.search(pattern, frame) for frame in stack))


def test_a_body_has_the_name_of_its_function(basic):
    for name, other in [("skewed", "balanced"), ("balanced", "skewed")]:
        assert time_under(basic, regions(basic)[name]["Region"], f"{other}|outlined") < \
            one_sample(basic)


def test_idle_workers_spin_where_they_wait(basic):
    assert sum(float(row["Spin Time"]) for row in basic.report("waits")
               if row["Function"].startswith("func@") and row["Wait Count"] == "0"
               and row["Kind"] == "OpenMP Idle") < one_sample(basic)


def test_time_filters_add_up(basic):
    middle = basic.summary()["elapsed_s"] - basic.truth["skewed"] / 2
    halves = [regions(basic, "--time-filter", window).get("skewed", {})
              for window in (f"0:{middle}", f"{middle}:1000")]
    for column in ("Instances", "Elapsed Time", "Imbalance"):
        assert sum(float(half.get(column, 0)) for half in halves) == \
            pytest.approx(float(regions(basic)["skewed"][column]), abs=1e-4)


def test_sorting_limit_and_filter(basic):
    rows = regions(basic)
    assert list(regions(basic, "--sort-asc", "Region", "--limit", "1")) == ["balanced"]
    assert regions(basic, "--filter", f"region={rows['skewed']['Region']}") == \
        {"skewed": rows["skewed"]}


@pytest.fixture(scope="module", params=["gcc", "clang"])
def constructs(request, module_sonde, build):
    program = build("omp_constructs.c", "-fopenmp", compiler=request.param)
    run = module_sonde.collect(program, options=["--knob", "analyze-openmp=true"],
                               deny_perf=bool(module_sonde.perf_denial))
    run.bare = module_sonde.execute(program).stdout
    return run


def test_every_form_of_region_is_counted_once_and_none_in_a_pause(constructs):
    once = ["in_critical", "in_lock", "without_wait", "in_barrier", "with_tasks", "outer",
            "dynamic_loop", "runtime_loop", "ordered_loop", "sections", "task_reduction"]
    assert {name: int(row["Instances"]) for name, row in regions(constructs).items()} == {
        **dict.fromkeys(once, 1), "inner": 2, "many_short": constructs.truth["many_short"]}
    assert constructs.stdout.splitlines()[-1] == constructs.bare.splitlines()[-1]


@pytest.mark.parametrize("name", ["in_critical", "in_lock"])
def test_lock_waits(constructs, name):
    """The holder does its 0.1 s of work only once the waiter has started its clock."""
    waited = float(regions(constructs)[name]["Lock Wait Time"])
    assert 0.5 * constructs.truth[name] < waited <= constructs.truth[name] + 1e-3


def test_a_lock_is_named_by_its_variable(constructs):
    assert "table_lock" in [row["Sync Object"] for row in constructs.report("waits")]


def test_waits_are_placed_in_their_region_even_after_a_tail_call(constructs):
    rows = constructs.report("waits")
    assert "without_wait" in [row["Function"] for row in rows if row["Kind"] == "OpenMP Barrier"]
    assert "main" not in [row["Holder"] for row in rows]
    assert not [row for row in constructs.report("blocked") if "Barrier" in str(row)]


def test_tries_and_recursion_are_no_waits(constructs):
    assert constructs.truth["taken"] == 0
    assert float(regions(constructs)["without_wait"]["Lock Wait Time"]) == 0


def test_an_explicit_barrier_is_imbalance(constructs):
    row = regions(constructs)["in_barrier"]
    assert 0.9 * constructs.truth["in_barrier"] < float(row["Imbalance"]) <= \
        2 * float(row["Elapsed Time"]) - 0.049


def test_tasks_in_barriers_are_work(constructs):
    row, = [row for row in constructs.report("hotspots") if row["Function"] == "task_work"]
    assert float(row["CPU Time"]) > 0.1 and float(row["Spin Time"]) < 2 * one_sample(constructs)


def test_nested_regions_join_both_openers(constructs):
    joined = Counter()
    for stack, seconds in constructs.folded().items():
        if "nested_work" in stack:
            order = dict.fromkeys(frame for frame in stack if frame in ("main", "outer", "inner"))
            joined[list(order) == ["main", "outer", "inner"]] += seconds
    assert joined[True] > 0.05 and joined[False] < one_sample(constructs)


def test_nested_regions_are_parallel_time_once(constructs):
    serial, recorded = serial_and_recorded(constructs)
    outermost = [row for name, row in regions(constructs).items() if name != "inner"]
    assert recorded - serial == \
        pytest.approx(sum(float(row["Elapsed Time"]) for row in outermost), abs=0.003)


def test_the_programs_own_pause_is_not_serial_time(sonde, build):
    run = collect(sonde, build("omp_paused.c", "-fopenmp", compiler="gcc"),
                  options=["--start-paused"])
    summary = run.summary()
    _, recorded = serial_and_recorded(run)
    assert summary["paused_s"] > 0.2
    assert run.truth["recorded"] - 0.002 <= recorded <= \
        summary["elapsed_s"] - summary["paused_s"] + 0.002
    sonde.run("export", "trace-json", "-r", run.directory, "-o", "trace.json")
    events = json.loads((sonde.cwd / "trace.json").read_text())["traceEvents"]
    assert sum(event["dur"] for event in events if event.get("cat") == "pause") / 1e6 == \
        pytest.approx(summary["paused_s"], abs=0.002)


def collect(sonde, *command, **options):
    return sonde.collect(*command, analysis="threading", deny_perf=bool(sonde.perf_denial),
                         **options)


def test_clangs_bodies_go_to_no_wrong_function(sonde, build):
    run = collect(sonde, build("omp_scopes.cpp", "-fopenmp", compiler="clang++"))
    rows = regions(run)
    for name, wrong in [("relax", "sweep|outlined"), ("sweep<1>", "relax|sweep<2>"),
                        ("sweep<2>", "relax|sweep<1>")]:
        assert time_under(run, rows[name]["Region"], name) > 0.02
        assert time_under(run, rows[name]["Region"], wrong) < one_sample(run)


def test_the_knob_switches_it_off(sonde, build):
    run = collect(sonde, build("omp.c", "-fopenmp", "-fno-inline", compiler="gcc"),
                  options=["--knob", "analyze-openmp=false"])
    assert "No OpenMP regions were recorded" in \
        sonde.run("report", "openmp", "-r", run.directory).stdout
    refusal = sonde.run("collect", "hotspots", "--knob", "analyze-openmp=maybe", "--", "true",
                        check=False)
    assert refusal.returncode and "true" in refusal.stderr and "false" in refusal.stderr


def test_libomp_in_place_of_libgomp_counts_once(sonde, build):
    (sonde.cwd / "libgomp.so.1").symlink_to(library_of("clang", "libomp.so.5"))
    run = collect(sonde, build("omp.c", "-fopenmp", "-fno-inline", compiler="gcc"),
                  env={"LD_LIBRARY_PATH": sonde.cwd})
    assert int(regions(run)["skewed"]["Instances"]) == run.truth["instances"]
    assert sum(int(row["Instances"]) for row in run.report("openmp")) == 2 * run.truth["instances"]


@pytest.mark.parametrize("mode", ["RTLD_LOCAL", "RTLD_GLOBAL"])
def test_each_library_keeps_its_own_runtime(sonde, build, mode):
    """The second has a renamed copy of libgomp, as a wheel does."""
    def renamed(path):
        return path.read_bytes().replace(b"libgomp.so.1\0", b"libcopy.so.1\0")

    plugin = build("omp_plugin.c", "-fopenmp", "-shared", "-fPIC", "-DAT_LOADING",
                   "-Wl,-rpath,$ORIGIN,--build-id=none")
    shutil.copy(plugin, sonde.cwd / "first.so")
    (sonde.cwd / "second.so").write_bytes(renamed(plugin))
    (sonde.cwd / "libcopy.so.1").write_bytes(renamed(library_of("gcc", "libgomp.so.1")))
    run = collect(sonde, "/usr/bin/python3", "-c", f"""if True:
        import ctypes
        libraries = ctypes.CDLL("./first.so"), ctypes.CDLL("./second.so", ctypes.{mode})
        print([(library.whole(), library.split()) for library in libraries * 2])""")
    assert run.stdout == f"{[(7, 3)] * 4}\n"
    assert {name: int(row["Instances"]) for name, row in regions(run).items()} == \
        {"whole": 6, "count_member": 4}


@pytest.mark.parametrize("variable", ["OMP_TOOL_LIBRARIES", "LD_PRELOAD"])
def test_a_tool_of_the_users_comes_first(sonde, build, variable):
    run = collect(sonde, build("omp.c", "-fopenmp", "-fno-inline", compiler="clang"),
                  env={variable: build("omp_tool.c", "-shared", "-fPIC"),
                       "ASAN_OPTIONS": "verify_asan_link_order=0"})
    assert run.truth["tool_started"] == 1
    assert "OMPT" in run.stderr


@pytest.mark.real_program
def test_gromacs(sonde):
    for name in ("topol.top", "grompp.mdp"):
        shutil.copy(PROGRAMS / "inputs" / name, sonde.cwd)
    sonde.execute("gmx", "grompp", "-c", "/usr/share/gromacs/top/spc216.gro")
    command = ["gmx", "mdrun", "-ntmpi", "1", "-ntomp", "2", "-nsteps", "100", "-reprod", "-c"]
    patient = {"OMP_WAIT_POLICY": "passive"}
    sonde.execute(*command, "bare.gro", env=patient)
    run = collect(sonde, *command, "seen.gro", env=patient)
    assert (sonde.cwd / "seen.gro").read_text() == (sonde.cwd / "bare.gro").read_text()
    rows = run.report("openmp")
    assert len(rows) > 10 and sum(int(row["Instances"]) for row in rows) > 1000


@pytest.mark.real_program
def test_elk(sonde):
    """With the reference BLAS: the serial OpenBLAS, if it is the default, is not for threads."""
    shutil.copy(PROGRAMS / "inputs" / "elk.in", sonde.cwd)
    libraries = "/usr/lib/x86_64-linux-gnu"
    settings = {"OMP_NUM_THREADS": 2, "OMP_WAIT_POLICY": "passive",
                "LD_LIBRARY_PATH": f"{libraries}/blas:{libraries}/lapack",
                "OMPI_MCA_ess_singleton_isolated": 1, "OMPI_MCA_btl": "self"}
    sonde.execute("elk-lapw", env=settings)
    energies = (sonde.cwd / "TOTENERGY.OUT").read_text().split()
    os.remove(sonde.cwd / "TOTENERGY.OUT")
    run = collect(sonde, "elk-lapw", env=settings)
    assert list(map(float, (sonde.cwd / "TOTENERGY.OUT").read_text().split())) == \
        pytest.approx(list(map(float, energies)), abs=1e-5)
    assert len(run.report("openmp")) > 5


def test_gathering_a_team_on_one_cpu_is_spinning(sonde, build):
    """Each region's opener spins until a worker that it keeps off the CPU is back."""
    program = build("omp.c", "-fopenmp", "-fno-inline", "-DPIN_AFTER_START")
    run = sonde.collect(program, analysis="threading", env={"OMP_WAIT_POLICY": "active"})
    [runtime] = [row for row in run.report("hotspots", "--group-by", "module")
                 if "omp.so" in row["Module"]]
    assert float(runtime["CPU Time"]) - float(runtime["Spin Time"]) < 3 * TICK_S
