"""The keys loop and basic-block, and loops in the top-down tree."""

from collections import Counter
from pathlib import Path

import pytest

from web_client import Server

SOURCE = (Path(__file__).parent.parent / "programs" / "loop_nest.c").read_text().splitlines()
FINE = ("--knob", "sampling-interval=0.25")


def place(mark):
    number = next(number for number, line in enumerate(SOURCE, 1) if f"/* {mark} */" in line)
    return f"loop_nest.c:{number}"


OUTER = f"[loop in nest at {place('outer')}]"
INNER = f"[loop in repeat at {place('inner')}]"
CALLED = f"[loop in callee at {place('called')}]"


def seconds(value):
    """Each of the rows in a sum is rounded to a microsecond."""
    return pytest.approx(value, abs=5e-5)


def total(rows, column="CPU Time"):
    return sum(float(row[column]) for row in rows)


def paths(rows):
    stack = []
    for row in rows:
        stack[int(row["Depth"]):] = [row["Function Stack"].strip()]
        yield tuple(stack), float(row["CPU Time"])


def without_loops(rows):
    times = Counter()
    for path, self_time in paths(rows):
        times[tuple(name for name in path if not name.startswith("[loop in "))] += self_time
    return times


@pytest.fixture(scope="module")
def run(module_sonde, build):
    return module_sonde.collect(build("loop_nest.c"), analysis="survey", options=FINE)


@pytest.fixture(scope="module")
def loops(run):
    return {row["Loop"]: row for row in run.report("hotspots", "--group-by", "loop")}


@pytest.mark.parametrize("keys", ["loop", "basic-block", "thread,function,loop,basic-block"])
def test_rows_add_up(run, keys):
    assert total(run.report("hotspots", "--group-by", keys)) == \
        seconds(total(run.report("hotspots")))


def test_total_time_has_inner_loops_and_callees(run, loops):
    parts = total([loops[OUTER], loops[INNER], loops[CALLED]])
    assert parts - 5e-5 <= float(loops[OUTER]["Total Time"]) <= run.total("nest") + 5e-5
    assert parts > 0.9 * run.total("nest")
    assert float(loops[OUTER]["CPU Time"]) < 0.1 * parts
    for name, row in loops.items():
        if not name.startswith("[loop in "):
            assert row["Total Time"] == row["CPU Time"] and not row["Loop ID"]


def test_ids_and_times_are_the_surveys(run):
    rows = [row for row in run.report("survey") if not row["Version"]]
    grouped = run.report("hotspots", "--group-by", "loop")
    assert {row["ID"]: (row["Self Time"], row["Total Time"]) for row in rows} == \
        {row["Loop ID"]: (row["CPU Time"], row["Total Time"]) for row in grouped if row["Loop ID"]}
    assert len(rows) >= 3


def test_a_filter_takes_an_id_a_name_or_a_line(run, loops):
    for value in (loops[INNER]["Loop ID"], INNER, place("inner")):
        assert total(run.report("hotspots", "--filter", f"loop={value}")) == \
            seconds(float(loops[INNER]["CPU Time"]))
    assert total(run.report("hotspots", "--filter", f"within-loop={place('outer')}")) == \
        seconds(float(loops[OUTER]["Total Time"]))
    others = run.report("hotspots", "--group-by", "loop", "--filter", f"loop!={INNER}")
    assert {row["Loop"]: row["Loop ID"] for row in others}[CALLED] == loops[CALLED]["Loop ID"]


def test_an_unknown_loop_is_named(module_sonde, run):
    told = module_sonde.run("report", "hotspots", "-r", run.directory, "--filter", "loop=999")
    assert "no loop '999' was sampled" in told.stderr


def test_a_block_has_the_time_of_its_instructions(run):
    block = run.report("hotspots", "--group-by", "basic-block")[0]
    rows = [row for row in run.report("hotspots", "--group-by", "address", "--filter",
                                      f"basic-block={block['Basic Block']}")
            if float(row["CPU Time"])]
    assert total(rows) == seconds(float(block["CPU Time"]))
    assert all(0 <= int(row["Address"], 16) - int(block["Basic Block"], 16) < 64 for row in rows)


def test_loops_nest_among_inlined_frames(run):
    def tails(*options):
        return {path[path.index("nest"):] for path, _ in paths(run.report("top-down", *options))
                if "nest" in path}
    assert {("nest", OUTER, "repeat", INNER, "step"), ("nest", OUTER, "callee", CALLED)} <= tails()
    assert ("nest", OUTER, INNER) in tails("--inline-mode", "off")
    assert ("nest", "repeat", "step") in tails("--loop-mode", "function-only")


def test_loops_move_no_time_between_functions(run):
    plain = dict(paths(run.report("top-down", "--loop-mode", "function-only")))
    assert dict(without_loops(run.report("top-down"))) == seconds(plain)


def test_other_results_have_loops_on_request(module_sonde, build):
    run = module_sonde.collect(build("loop_nest.c"))
    assert CALLED not in [row["Function Stack"].strip() for row in run.report("top-down")]
    assert CALLED in [row["Function Stack"].strip()
                      for row in run.report("top-down", "--loop-mode", "loop-and-function")]


def test_the_api_has_the_same_tree_and_a_loops_blocks(module_sonde, run, loops):
    with Server(module_sonde, ".") as server:
        client = server.login()

        def ask(route, **parameters):
            return client.get(route, {"result": Path(run.directory).name, **parameters})

        def walk(path, names):
            for node in ask("tree", path=",".join(path)).json["nodes"]:
                yield (*names, node["name"]), node["self_s"][0]
                if node["has_children"]:
                    yield from walk([*path, str(node["id"])], (*names, node["name"]))

        assert dict(walk([], ())) == seconds(dict(paths(run.report("top-down"))))
        roots = ask("tree", direction="bottom-up").json["nodes"]
        assert roots and not any("loop" in node for node in roots)
        blocks = ask("loop", loop=loops[OUTER]["Loop ID"]).json["blocks"]
        assert {block["version"] for block in blocks} == {"Scalar", "Inner Loop"}
        hot = run.report("hotspots", "--group-by", "basic-block", "--filter", f"loop={INNER}")[0]
        assert int(hot["Basic Block"], 16) in \
            [int(block["first"], 16) for block in blocks if block["version"] == "Inner Loop"]
        assert ask("loop", loop=999).status == 400
