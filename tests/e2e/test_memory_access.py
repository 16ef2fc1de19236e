"""`collect memory-access` and `report data-objects`."""

import pytest

from harness import REPOSITORY

BLOCK_BYTES = 8 << 15


def line_of(source, remark):
    lines = (REPOSITORY / "tests" / "programs" / source).read_text().splitlines()
    return f"{source}:{next(n for n, text in enumerate(lines, 1) if f'/* {remark} */' in text)}"


def seconds(rows):
    return sum(float(row["CPU Time"]) for row in rows)


@pytest.fixture(scope="module")
def arrays(module_sonde, build, deny_perf):
    return module_sonde.collect(build("two_arrays.c"), analysis="memory-access",
                                deny_perf=deny_perf)


@pytest.fixture(scope="module")
def kinds(module_sonde, build):
    return module_sonde.collect(build("data_kinds.c", "-fno-ipa-icf"), analysis="memory-access",
                                options=("--knob", "sampling-interval=0.25"))


def test_the_large_array_comes_first(arrays):
    # Its share is above 85%, with at least 120 samples. Its page faults count for it, too.
    rows = arrays.report("data-objects")
    place = line_of("two_arrays.c", "large array")
    assert rows[0]["Data Object"] == f"Heap block made in main at {place}"
    assert (rows[0]["Function"], int(rows[0]["Size"])) == ("main", 1 << 30)
    assert float(rows[0]["CPU Time"]) >= 0.6 * seconds(rows)


def test_the_rows_add_up_to_the_cpu_time(arrays):
    rows = arrays.report("data-objects")
    assert seconds(rows) == pytest.approx(seconds(arrays.report("hotspots")), abs=1e-3)
    unknown = seconds(row for row in rows if row["Data Object"] == "[unknown]")
    summary = arrays.summary()["memory_access"]
    assert summary["unknown_s"] == pytest.approx(unknown, abs=1e-5)
    assert summary["objects"][0]["name"] == rows[0]["Data Object"]


def test_a_filter_leads_to_the_lines(arrays):
    only = ("--filter", "data-object=" + line_of("two_arrays.c", "large array"))
    assert seconds(arrays.report("hotspots", *only)) == pytest.approx(
        float(arrays.report("data-objects")[0]["CPU Time"]), abs=1e-3)
    lines = arrays.report("source", "--source-object", "function=gather", *only)
    assert seconds(row for row in lines if row["CPU Time"]) == pytest.approx(
        seconds(arrays.report("hotspots", *only, "--filter", "function=gather")), abs=1e-3)


def test_the_text_advises_and_shows_the_unknown_share(module_sonde, arrays):
    assert any("Large data" in item["finding"] for item in arrays.summary()["advice"])
    text = module_sonde.run("report", "data-objects", "-r", arrays.directory).stdout
    assert "of the time is unknown" in text and " in gather" in text


@pytest.mark.parametrize("function, kind, ending", [
    ("in_global", "Global", "lookup_table"),
    ("in_file", "Mapped file", "/table.bin"),
    ("in_first", "Heap block", "from main at " + line_of("data_kinds.c", "first block")),
    ("in_list", "Heap block", "from main at " + line_of("data_kinds.c", "second block")),
    ("in_mapping", "Mapping", ""),
    ("in_stack", "Stack", "[stack]"),
    ("in_registers", "None", "[no memory access]"),
])
def test_each_kind_of_data_is_named(kinds, function, kind, ending):
    # The function touches nothing else, so no other data can lead, however samples skid.
    rows = kinds.report("data-objects", "--filter", f"within={function}")
    touched = [row for row in rows if row["Kind"] not in ("", "None")]
    first = rows[0] if kind == "None" else touched[0]
    assert first["Kind"] == kind and first["Data Object"].endswith(ending)
    assert first["Size"] == ("" if kind in ("None", "Stack") else str(BLOCK_BYTES))


def test_objects_are_grouped_with_other_keys(kinds):
    pairs = {(row["Data Object"], row["Function"])
             for row in kinds.report("data-objects", "--group-by", "function")}
    assert ("lookup_table", "follow") in pairs


def test_sondes_own_data_is_not_the_programs(sonde, build):
    # The wrappers of malloc and free get hundreds of samples.
    run = sonde.collect(build("limited.c", "-fopenmp", "-pthread"), "allocation",
                        analysis="memory-access",
                        options=("-k", "sampling-interval=0.25",
                                 "-k", "mem-object-size-min-thres=65536"))
    rows = run.report("data-objects", "--filter", "module=libsonde-heap.so")
    assert [row["Data Object"] for row in rows] == ["[sonde]"]


def test_another_analysis_has_no_objects(sonde):
    run = sonde.collect("/bin/true")
    report = sonde.run("report", "data-objects", "-r", run.directory)
    assert "sonde collect memory-access" in report.stdout + report.stderr
    assert "memory_access" not in run.summary()


@pytest.mark.parametrize("name, is_noted", [("plain", True), ("libsonde-plain.so", False)])
def test_no_one_is_told_to_rebuild_sondes_libraries(sonde, build, name, is_noted):
    notes = sonde.collect(build("data_kinds.c", "-g0", name=name)).summary()["notes"]
    assert any(note.startswith(f"{name} has no debug information") for note in notes) == is_noted
