"""`sonde import perf.data`: against `perf report` on the same file, and on made-up files."""

import json
import re
import shutil
from collections import Counter

import pytest

import perf_file as made
from harness import Run, give_to_user

STACKS = {"none": [], "fp": ["--user-callchains", "-g"],
          "dwarf": ["--user-callchains", "--call-graph", "dwarf,2048"]}
FLAGS = ("-pthread", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls")


def record(sonde, *command, options=(), stacks="none", pipe=False):
    """All samples of family.c fit into perf's ring at once, so that no stall can lose any."""
    sonde.require_perf()
    words = ["perf", "record", "--quiet", "--no-bpf-event", "--no-buildid-cache", *options,
             "-e", "cpu-clock:u", "-c", "2000000", *STACKS[stacks],
             "-o", "-" if pipe else "perf.data", "--", *command]
    sonde.execute("sh", "-c", f'"$@" > {"perf.data" if pipe else "/dev/null"}', "sh", *words)


def imported(sonde, *options, name="r"):
    return Run(sonde, sonde.cwd / name, sonde.run("import", "perf.data", "-r", name, *options))


def counts(run, key="Function", *options):
    rows = run.report("hotspots", "--inline-mode", "off", *options)
    return +Counter({row[key]: int(row["Samples"]) for row in rows})


def perf_counts(sonde, event="cpu-clock"):
    """By module and function."""
    text = sonde.execute("perf", "report", "--stdio", "--no-children", "--no-inline", "-g", "none",
                         "-F", "sample,dso,sym", "-s", "dso,sym", "-i", "perf.data").stdout
    section, = [part for part in text.split("# Samples: ")[1:] if f"event '{event}" in part]
    found = Counter()
    for count, module, name in re.findall(r"^ *(\d+) +(\S+) +\[.\] (\S+)", section, re.M):
        found[module, name] += int(count)
    return found


def assert_equals_perf(run, expected):
    """Libraries' functions have aliases, so those are compared by module."""
    by_module = Counter()
    for (module, _), count in expected.items():
        by_module[module] += count
    ours = counts(run, "Module", "--group-by", "module")
    assert run.summary()["samples"] == sum(ours.values()) == sum(expected.values())
    for module in ("family", "libc.so.6", "[vdso]"):
        assert ours[module] == by_module[module]
    works = {name: count for (_, name), count in expected.items() if name.endswith("_work")}
    assert works == {name: count for name, count in counts(run).items() if name.endswith("_work")}
    return works


@pytest.mark.parametrize("stacks, options, pipe, mode", [
    ("none", [], False, "exec"),
    ("fp", ["--sample-cpu", "--buildid-mmap"], False, "fork"),
    ("dwarf", [], False, "threads"),
    ("dwarf", ["-z"], False, "fork"),
    ("dwarf", ["-z"], True, "threads"),
])
def test_sample_counts_equal_perf_s(sonde, build, stacks, options, pipe, mode):
    record(sonde, build("family.c", *FLAGS), mode, options=options, stacks=stacks, pipe=pipe)
    run = imported(sonde)
    works = assert_equals_perf(run, perf_counts(sonde))
    assert {"parent_work", "first_work" if mode == "threads" else "child_work"} <= set(works)
    summary = run.summary()
    assert summary["cpu_s"] == pytest.approx(summary["samples"] / 500)
    assert (summary["threads"], summary["processes"]) == {
        "exec": (1, 1), "fork": (2, 2), "threads": (3, 1)}[mode]
    folded = run.folded("--inline-mode", "off")
    paths = {stack: time for stack, time in folded.items() if stack[-1] == "parent_work"}
    if stacks == "none":
        assert set(paths) == {("parent_work",)}
    else:
        usual = max(paths, key=paths.get)
        assert usual[-2] == "main" and (stacks == "fp" or usual[0] == "_start")


def test_one_of_several_events_is_chosen(sonde, build):
    record(sonde, build("family.c", *FLAGS), "fork", options=["-e", "page-faults/period=1/u"])
    run = imported(sonde)
    assert_equals_perf(run, perf_counts(sonde))
    assert "The file also has page-faults" in run.stdout
    faults = imported(sonde, "--event", "page-faults", name="faults")
    assert_equals_perf(faults, perf_counts(sonde, "page-faults"))
    assert "not measured CPU time" in faults.stdout
    done = sonde.run("import", "perf.data", "--event", "cycles", check=False)
    assert done.returncode == 2 and "choose from page-faults" in done.stderr


@pytest.mark.parametrize("pipe", [False, True], ids=["by build id", "by inode and age"])
def test_a_rebuilt_program_is_never_used(sonde, build, pipe):
    original, other = build("family.c", *FLAGS), build("family.c", *FLAGS, "-O1")
    program = give_to_user(shutil.copy(original, sonde.cwd))
    record(sonde, program, "exec", stacks="dwarf", pipe=pipe)
    expected = perf_counts(sonde)
    recorded = (sonde.cwd / "perf.data").stat().st_mtime
    shutil.copy(other, program)
    sonde.execute("touch", "-d", f"@{recorded + 1}", program)
    run = imported(sonde)
    assert "has changed since the run" in run.stdout
    assert not any(name.endswith("_work") for name in counts(run))
    assert_equals_perf(imported(sonde, "--program", original, name="named"), expected)
    assert_equals_perf(imported(sonde, "--search-dir", original.parent, name="found"), expected)
    done = sonde.run("import", "perf.data", "--program", "/bin/true" if pipe else other,
                     check=False)
    assert done.returncode == 1 and "is not among the files" in done.stderr


BASE, KERNEL_TEXT = 0x400000, 0xffffffff81000000
# As two CPUs' rings would give them: each sample belongs to the mapping of its time.
SHUFFLED = [
    made.execution(7, 1000, "solver"),
    made.sample(7, 3000, BASE + 16),
    made.sample(7, 5000, BASE + 16, period=2 * 10**6),
    made.mapping(7, 2000, BASE, 4096, "/absent/first"),
    made.END_OF_ROUND,
    made.mapping(7, 4000, BASE, 4096, "/absent/second"),
    made.ending(7, 6000),
    made.sample(7, 7000, KERNEL_TEXT, period=4 * 10**6, mode=made.KERNEL,
                chain=[made.CONTEXT_KERNEL, KERNEL_TEXT, made.CONTEXT_USER, BASE + 32, 0x1234]),
    made.lost(3), made.lost(2), made.lost_samples(5),
]
PACKED = made.compressed([each for each in SHUFFLED if each != made.END_OF_ROUND], 37)
FORMS = {"file": made.as_file(SHUFFLED), "pipe": made.as_pipe(SHUFFLED),
         "compressed": made.as_file(PACKED)}


@pytest.mark.parametrize("form", FORMS)
def test_order_kernel_frames_and_losses(sonde, form):
    (sonde.cwd / "perf.data").write_bytes(FORMS[form])
    run = imported(sonde)
    assert run.folded() == {("[unknown in first]",): 0.001, ("[unknown in second]",): 0.002,
                            ("[unknown in second]", "[kernel]"): 0.004}
    summary = run.summary()
    assert (summary["samples"], summary["threads"], summary["system_s"]) == (3, 1, 0.004)
    assert summary["quality"]["lost_samples"] == 5
    assert counts(run, "Function", "--filter", "module=first") == {"[unknown in first]": 1}


def test_imports_are_compared_with_the_noise_of_their_samples(sonde):
    for name, count in (("few", 100), ("noisy", 140), ("slow", 170)):
        samples = [made.sample(7, 3000 + step, BASE + 16) for step in range(count)]
        (sonde.cwd / "perf.data").write_bytes(made.as_file([SHUFFLED[0], SHUFFLED[3], *samples]))
        imported(sonde, name=name)
    for name, change in (("noisy", "within noise"), ("slow", "70.0% more")):
        text = sonde.run("report", "hotspots", "-r", "few", "-r", name, "--format", "json").stdout
        assert [row["Change:CPU Time"] for row in json.loads(text)] == [change]


def test_sparse_samples_are_not_taken_for_an_idle_program(sonde):
    """Perf may have been kept from sampling the kernel."""
    samples = [made.sample(7, second * 10**9, BASE) for second in range(1, 10)]
    (sonde.cwd / "perf.data").write_bytes(made.as_file(samples))
    summary = imported(sonde).summary()
    assert (summary["elapsed_s"], summary["advice"]) == (pytest.approx(8, abs=0.01), [])


def test_cycles_of_both_kinds_of_core_are_timed_by_their_frequency(sonde):
    samples = [made.sample(7, 1, BASE, period=1000), made.sample(7, 2, BASE, period=3 * 10**6),
               made.sample(7, 3, BASE, period=2 * 10**6, event=2)]
    (sonde.cwd / "perf.data").write_bytes(
        made.as_pipe(samples, events=[(0, 4 << 32), (0, 10 << 32)], frequency=1000))
    run = imported(sonde)
    assert run.folded() == {("[unknown]",): 0.002001}
    assert "estimated from the rate" in run.stdout


WHOLE = FORMS["file"]
FIRST_RECORD = WHOLE.index(SHUFFLED[0])
DAMAGE = {
    "header": (WHOLE[:5], "offset 5: it is cut short, in its header"),
    "events": (WHOLE[:150], "offset 150: it is cut short in its list of events"),
    "records": (WHOLE[:300], "offset 300: it is cut short in its records"),
    "features": (WHOLE[:-1], f"offset {len(WHOLE) - 1}: it is cut short in its description"),
    "pipe": (FORMS["pipe"][:-1], f"offset {len(FORMS['pipe']) - 40}: a record is cut short"),
    "killed": (WHOLE[:48] + bytes(8) + WHOLE[56:], "offset 48: its records have no size"),
    "zeros": (made.as_file([bytes(64)]), f"offset {FIRST_RECORD}: a record claims a size of 0"),
    "sample": (made.as_file([made.record(9, SHUFFLED[1][8:-8])]),
               f"offset {FIRST_RECORD}: a sample is too short"),
    "period": (made.as_file([made.sample(7, 1, BASE, period=2**63)]),
               f"offset {FIRST_RECORD}: a period of"),
    "stream": (made.as_file([made.record(81, b"not Zstandard")]),
               f"offset {FIRST_RECORD}: a record cannot be decompressed"),
    "stream's end": (made.as_file(PACKED[:4]), "its compressed records are cut short"),
    "no samples": (made.as_file(SHUFFLED[:1]), "has no samples"),
    "big-endian": (b"2ELIFREP" + WHOLE[8:], "big-endian"),
}


@pytest.mark.parametrize("part", DAMAGE)
def test_damage_is_named_with_its_offset_and_leaves_nothing(sonde, part):
    content, message = DAMAGE[part]
    (sonde.cwd / "perf.data").write_bytes(content)
    done = sonde.run("import", "perf.data", check=False)
    assert done.returncode == 1 and message in done.stderr
    assert [path.name for path in sonde.cwd.iterdir()] == ["perf.data"]
