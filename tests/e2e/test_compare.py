"""`sonde report` with two results."""

import csv
import io
import json

import pytest

import web_client
from mpi_jobs import OPEN_MPI

# A count is a sample of 1 ms.
STACKS = {
    "before": "main;solve;multiply 4000\nmain;solve;norm 900\nmain;read 2000\nmain;log 500\n",
    "after": "main;solve;multiply 6000\nmain;solve;norm 1000\nmain;read 1000\nmain;check 700\n",
    "few": "main;work 100\n",
    "noisy": "main;work 140\n",
    "slow": "main;work 170\n",
}
PAIR = ("-r", "before", "-r", "after")


@pytest.fixture(scope="module")
def sonde(module_sonde):
    for name, stacks in STACKS.items():
        (module_sonde.cwd / f"{name}.folded").write_text(stacks)
        module_sonde.run("import", f"{name}.folded", "-r", name, "--ms-per-count", 1)
    module_sonde.run("import", "few.folded", "-r", "coarse", "--ms-per-count", 10)
    return module_sonde


def rows_of(sonde, *words):
    return list(csv.DictReader(io.StringIO(sonde.run("report", *words, "--format", "csv").stdout)))


def figures(row, title="CPU Time"):
    numbers = [float(row[f"{part}:{title}"]) for part in ("Result 1", "Result 2", "Difference")]
    return (*numbers, row[f"Change:{title}"])


def test_hotspots_come_by_their_difference_with_noise_last(sonde):
    assert [(row["Function"], *figures(row)) for row in rows_of(sonde, "hotspots", *PAIR)][:5] == [
        ("multiply", 4, 6, -2, "50.0% more"), ("read", 2, 1, 1, "50.0% less"),
        ("check", 0, 0.7, -0.7, "new"), ("log", 0.5, 0, 0.5, "gone"),
        ("norm", 0.9, 1, -0.1, "within noise")]


def test_json_and_text_have_signed_differences(sonde):
    rows = json.loads(sonde.run("report", "hotspots", *PAIR, "--format", "json").stdout)
    assert [row["Difference:CPU Time"] for row in rows[:2]] == [-2, 1]
    lines = [" ".join(line.split()) for line in sonde.run("report", *PAIR).stdout.splitlines()]
    assert "7.400s 8.700s -1.300s 17.6% more CPU Time" in lines
    assert any(line.startswith("4.000s 6.000s -2.000s 50.0% more multiply") for line in lines)
    assert not any("Elapsed" in line for line in lines)


@pytest.mark.parametrize("order, names", [
    (("--sort-desc", "Difference:CPU Time"), ["read", "log"]),
    (("--sort-asc", "Difference:CPU Time"), ["multiply", "check"]),
    (("--sort-desc", "Change:CPU Time"), ["check", "multiply"]),
    (("--sort-desc", "Result 1:CPU Time"), ["multiply", "read"]),
])
def test_limit_and_order_apply_after_matching(sonde, order, names):
    rows = rows_of(sonde, "hotspots", *PAIR, *order, "--limit", 2)
    assert [row["Function"] for row in rows] == names


def test_trees_are_matched_by_path_and_cut_to_their_changes(sonde):
    def tree(report, title, *options):
        return [(row["Function Stack"], figures(row, title)[2])
                for row in rows_of(sonde, report, *PAIR, *options)]

    assert tree("top-down", "Total Time") == [
        ("main", -1.3), (" solve", -2.1), ("  multiply", -2), ("  norm", -0.1), (" read", 1),
        (" check", -0.7), (" log", 0.5)]
    assert tree("top-down", "Total Time", "--limit", 4) == [
        ("main", -1.3), (" solve", -2.1), ("  multiply", -2), (" read", 1)]
    assert tree("callstacks", "CPU Time")[:4] == [
        ("multiply", -2), (" solve", -2), ("  main", -2), ("read", 1)]


def test_noise_follows_the_weight_of_each_result_s_samples(sonde):
    def change(first, second, name):
        rows = rows_of(sonde, "hotspots", "-r", first, "-r", second)
        return next(row["Change:CPU Time"] for row in rows if row["Function"] == name)

    # Three deviations are 46 samples for 100 and 140, and 49 for 100 and 170.
    assert change("few", "noisy", "work") == "within noise"
    assert change("few", "slow", "work") == "70.0% more"
    # A quarter of a second is 5.3 deviations with samples of 1 ms, and 2.4 beside those of 10 ms.
    (sonde.cwd / "fine.folded").write_text("main;work 1250\n")
    (sonde.cwd / "even.folded").write_text("main;work 1000\n")
    for name in ("fine", "even"):
        sonde.run("import", f"{name}.folded", "-r", name, "--ms-per-count", 1)
    assert change("even", "fine", "work") == "25.0% more"
    assert change("coarse", "fine", "work") == "within noise"


@pytest.mark.parametrize("words, status, said", [
    ((*PAIR, "--fail-above", "17"), 1,
     "by 17.6%, which is above the 17% of --fail-above; most in "
     "multiply (from 4.000s to 6.000s), check (from 0 to 0.700s)"),
    (("top-down", *PAIR, "--limit", 1, "--fail-above", "0%"), 1, "most in multiply"),
    ((*PAIR, "--fail-above", "18"), 0, ""),
    ((*PAIR, "--fail-above", "18", "--filter", "within=solve"), 1, "from 4.900s to 7.000s"),
    (("-r", "after", "-r", "before", "--fail-above", "0"), 0, ""),
    (("-r", "few", "-r", "noisy", "--fail-above", "5"), 0, "sampling noise could explain"),
    (("-r", "few", "-r", "slow", "--fail-above", "5"), 1, "by 70.0%"),
])
def test_the_check_fails_on_growth_beyond_the_limit_and_noise(sonde, words, status, said):
    done = sonde.run("report", *words, check=False)
    assert (done.returncode, "Difference:" in done.stdout) == (status, True)
    assert said in done.stderr if said else "grew" not in done.stderr


@pytest.mark.parametrize("words, said", [
    (("source", *PAIR), "the source report cannot be compared"),
    (("calls", *PAIR, "--gprof-style"), "leave out --gprof-style"),
    ((*PAIR, "-r", "few"), "a third result"),
    (("-r", "few", "--fail-above", "5"), "give -r BEFORE -r AFTER"),
    ((*PAIR, "--fail-above", "much"), "--fail-above"),
    (("hotspots", *PAIR, "--filter", "function=#1"), "filter by name"),
    (("hotspots", *PAIR, "--sort-desc", "Nothing"), "Difference:CPU Time"),
])
def test_mistakes_are_refused(sonde, words, said):
    done = sonde.run("report", *words, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert said in done.stderr


def test_the_api_gives_the_table_and_the_flame_graph(sonde):
    pair = {"baseline": "before", "result": "after"}
    with web_client.Server(sonde, sonde.cwd) as server:
        client = server.login()
        table = client.get("compare", {**pair, "report": "hotspots", "offset": 1, "limit": 1}).json
        flame = client.get("compare-flame", pair).json
        assert "`baseline`" in client.get("compare", {"result": "after"}).error
        assert client.get("compare", {**pair, "baseline": "../before"}).status == 400
    row = dict(zip((column["title"] for column in table["columns"]), table["rows"][0]["cells"]))
    assert (row["Function"], row["Difference:CPU Time"], table["has_more"]) == ("read", 1, True)
    names = [flame["functions"][index]["name"] for index in flame["function"][1:]]
    assert names == ["main", "check", "read", "solve", "multiply", "norm"]
    assert flame["total_s"] == [8.7, 8.7, 0.7, 1, 7, 6, 1]
    assert flame["baseline_s"] == [7.4, 7.4, 0, 2, 4.9, 4, 0.9]
    assert flame["within_noise"] == [False] * 6 + [True]


@pytest.fixture(scope="module", params=["with source", "without source"])
def rebuilt(sonde, build, request):
    """Runs of 4 and 5 rounds. Between them the lines move, and folder, file and program change."""
    text = (build.sources / "rebuilt.c").read_text()
    moved = "\n" * 7 + text
    if request.param == "with source":
        moved = moved.replace("work(void) {\n", "work(void) {\n    /* More lines. */\n\n")
    runs = []
    for name, source, rounds in (("early", text, 4), ("a_later_program_name", moved, 5)):
        path = sonde.cwd / f"{name} {request.param}" / f"{name}.c"
        path.parent.mkdir()
        path.write_text(source)
        program = build(path, "-fopenmp", f"-I{build.sources}", name=name)
        if request.param == "without source":
            path.unlink()
        runs.append(sonde.collect(program, rounds, analysis="threading",
                                  options=("-k", "sampling-interval=0.25"),
                                  env={"OMP_WAIT_POLICY": "passive"}))
    return runs


def compared(sonde, runs, *words):
    return rows_of(sonde, *words, "-r", runs[0].directory, "-r", runs[1].directory)


def sides(row, title):
    return [float(row[f"Result {side}:{title}"]) for side in (1, 2)]


@pytest.mark.parametrize("words, key, title", [
    (("hotspots",), "Function", "CPU Time"),
    (("hotspots", "--group-by", "module"), "Module", "CPU Time"),
    (("hotspots", "--group-by", "loop"), "Loop", "CPU Time"),
    (("survey",), "Function Call Sites and Loops", "Self Time"),
])
def test_the_hottest_row_is_matched_across_a_rebuild(sonde, rebuilt, words, key, title):
    hottest = [max((row for row in run.report(*words) if not row[key].startswith("[un")
                    and (key != "Module" or row[key] in ("early", "a_later_program_name"))),
                   key=lambda row: float(row[title])) for run in rebuilt]
    row, = [row for row in compared(sonde, rebuilt, *words) if row[key] == hottest[1][key]]
    assert sides(row, title) == [float(each[title]) for each in hottest]


def test_a_filter_takes_either_name_of_the_program(sonde, rebuilt):
    early, later = (compared(sonde, rebuilt, "summary", "--filter", f"module={name}")
                    for name in ("early", "a_later_program_name"))
    assert early == later
    assert early[0]["Metric"] == "CPU Time" and min(sides(early[0], "Time")) > 0


def test_a_check_of_nothing_fails(sonde):
    done = sonde.run("report", *PAIR, "--fail-above", 5, "--filter", "module=x", check=False)
    assert done.returncode == 1 and "nothing to check" in done.stderr


def test_lines_follow_their_file(sonde, rebuilt):
    rows = compared(sonde, rebuilt, "hotspots", "--group-by", "source-line",
                    "--filter", "function=work")
    assert "early.c" not in {row["Source File"] for row in rows}
    hottest = max(rows, key=lambda row: sum(sides(row, "CPU Time")))
    assert min(sides(hottest, "CPU Time")) > 0


def test_threads_tasks_regions_and_waits_are_matched(sonde, rebuilt):
    threads = compared(sonde, rebuilt, "hotspots", "--group-by", "thread")
    thread, = [row for row in threads if row["Thread"] in ("early", "a_later_program")]
    assert min(sides(thread, "CPU Time")) > 0
    task, = [row for row in compared(sonde, rebuilt, "tasks") if row["Task"] == "round"]
    assert figures(task, "Task Count") == (4, 5, -1, "25.0% more")
    region, = compared(sonde, rebuilt, "openmp")
    assert sides(region, "Instances") == [4, 5]
    sleep, = [row for row in compared(sonde, rebuilt, "waits") if row["Kind"] == "Sleep"]
    assert sides(sleep, "Wait Count") == [4, 5]


def test_counts_of_calls_are_compared_exactly(sonde, build):
    program = build("rebuilt.c", "-pg")
    runs = [sonde.collect(program, rounds, analysis="calls") for rounds in (1, 2)]
    for options in ((), ("--source-object", "function=work")):
        row, = [row for row in compared(sonde, runs, "calls", *options)
                if row["Function"] == "work"]
        assert figures(row, "Calls") == (1, 2, -1, "100.0% more")


def test_mpi_s_reports_keep_each_job_s_figures(sonde, build):
    program = OPEN_MPI.build(build, "ring.c")
    jobs = [OPEN_MPI.collect(sonde, 2, program, rounds, 1, analysis="trace") for rounds in (4, 6)]
    for report, title in (("mpi-functions", "Calls"), ("mpi-collectives", "Calls"),
                          ("mpi-sizes", "Calls"), ("mpi-ranks", "Calls"), ("messages", "Bytes")):
        rows = compared(sonde, jobs, report)
        for side, job in enumerate(jobs):
            assert (sorted(filter(None, (sides(row, title)[side] for row in rows)))
                    == sorted(filter(None, (float(row[title]) for row in job.report(report)))))
    pairs = compared(sonde, jobs, "messages")
    assert all(min(sides(row, "Count")) > 0 for row in pairs) and pairs
    waits = compared(sonde, jobs, "mpi-waits")
    assert (sum(sides(row, "Wait Count")[1] for row in waits)
            == sum(int(row["Wait Count"]) for row in jobs[1].report("mpi-waits")))
