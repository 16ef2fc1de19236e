"""Bad input gets one clear message, or a report of what is intact with a warning."""

import json
import os
import random
import re
import shutil
import sqlite3
from contextlib import closing

import pytest

import harness

MANIFEST = "manifest"
JOURNAL = "journal-0"
DATABASE = "result.db"
READERS = [("report",), ("export", "folded"), ("finalize",)]
VIEWS = [
    ("report", "summary"),
    ("report", "hotspots", "--group-by", "thread,source-line", "--format", "json"),
    ("report", "top-down", "--time-filter", "0.01:"),
    ("report", "gprof-cc", "--format", "csv"),
    ("report", "source", "--source-object", "function=work"),
    ("report", "assembly", "--source-object", "function=work"),
]
HANG_S = 30


@pytest.fixture(scope="module")
def intact(module_sonde, build):
    """A result whose journal has several chunks, since the program pauses for over a second."""
    return module_sonde.collect("sh", "-c", '"$0"; sleep 1.2; "$0"', build("brief_work.c"),
                                options=["-k", "sampling-interval=0.25"])


def copy_result(sonde, intact, without=()):
    copy = sonde.cwd / "copy"
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(intact.directory, copy, ignore=shutil.ignore_patterns(*without))
    for path in (copy, *copy.iterdir()):
        harness.give_to_user(path)
    return copy


def assert_one_message(done):
    assert re.fullmatch(r"sonde: [^\x00-\x1f]+\n", done.stderr), done


def refused(sonde, *args, status, saying):
    done = sonde.run(*args, check=False, timeout=HANG_S)
    assert (done.returncode, done.stdout) == (status, ""), done
    assert_one_message(done)
    assert re.search(saying, done.stderr), done


def damaged_versions(content, seed, count):
    """Cuts, flipped bits, zeroed runs and noise: a quarter of them within the first 64 bytes."""
    chance = random.Random(seed)
    for index in range(count):
        offset = chance.randrange(64 if chance.random() < 0.25 else len(content))
        size = min(chance.choice([1, 8, 64, 1024]), len(content) - offset)
        kind = ["cut", "bit", "zeros", "noise"][index % 4]
        patch = {"cut": b"", "bit": bytes([content[offset] ^ 1 << chance.randrange(8)]),
                 "zeros": bytes(size), "noise": chance.randbytes(size)}[kind]
        tail = content[offset + len(patch):] if patch else b""
        yield f"{kind} at {offset}", content[:offset] + patch + tail


def assert_view_survives(sonde, copy, view, damage):
    done = sonde.run(*view, "-r", copy, check=False, timeout=HANG_S)
    assert done.returncode in (0, 1, 2), (damage, done)
    if done.returncode:
        assert_one_message(done)
    elif "json" in view:
        json.loads(done.stdout)


@pytest.mark.parametrize("program, status, saying", [
    ("./absent", 127, "absent"),
    ("absent-from-path", 127, "absent-from-path"),
    ("", 125, "the program is missing"),
    ("./plain", 126, "plain.*chmod"),
    ("./folder", 126, "folder"),
    ("./orphan", 127, "orphan.*interpreter"),
])
def test_program_that_cannot_start_leaves_no_result(sonde, program, status, saying):
    sonde.require_perf()
    sonde.execute("sh", "-c", "echo true >plain; mkdir folder; "
                              "echo '#!/absent/shell' >orphan; chmod +x orphan")
    refused(sonde, "collect", "hotspots", "--", program, status=status, saying=saying)
    assert sorted(os.listdir(sonde.cwd)) == ["folder", "orphan", "plain"]


@pytest.mark.parametrize("directory", [
    "locked", "locked/new", "locked/r@@@", "file", "file/new", "full", "x" * 300,
], ids=lambda name: name[:20])
def test_unusable_result_directory_stops_the_launch(sonde, directory):
    sonde.execute("sh", "-c", "mkdir -m 555 locked; mkdir full; touch file full/precious")
    refused(sonde, "collect", "hotspots", "-r", directory, "--", "echo", "ran", status=125,
            saying=directory.split("/")[0][:20] + ".*-r")
    assert os.listdir(sonde.cwd / "full") == ["precious"]


def test_existing_result_is_not_overwritten(sonde, intact):
    copy = copy_result(sonde, intact)
    before = {path: path.read_bytes() for path in copy.iterdir()}
    refused(sonde, "collect", "hotspots", "-r", "copy", "--", "echo", "ran", status=125,
            saying="copy.*-r")
    assert {path: path.read_bytes() for path in copy.iterdir()} == before


@pytest.mark.parametrize("line, saying", [
    ("hotpsots", "unknown analysis 'hotpsots'; did you mean 'hotspots'"),
    ("hotspots --wait-childen", "did you mean '--wait-children'"),
    ("hotspots --frobnicate", "unknown option '--frobnicate'; see 'sonde help collect'"),
    ("hotspots -k sampling_interval=1", "did you mean 'sampling-interval'"),
    ("hotspots -k colour=1", "unknown knob 'colour'; choose sampling-interval"),
    ("hotspots -k sampling-interval=1,000", "ambiguous"),
    *((f"hotspots -k sampling-interval={number}", "from 0.01 to 1000")
      for number in ("nan", "inf", "0x1", "1ms", "1..2", "0", "-1", "1001", "1e400", "9" * 30)),
])
def test_wrong_usage_of_collect_runs_nothing(sonde, line, saying):
    refused(sonde, "collect", *line.split(), "--", "echo", "ran", status=125, saying=saying)
    assert os.listdir(sonde.cwd) == []


@pytest.mark.parametrize("line, saying", [
    ("reprot", "did you mean 'report'"),
    ("report hotspot", "did you mean 'hotspots'"),
    ("report hotspots --group-by fucntion", "fucntion.*'function'"),
    ("report hotspots --filter modul=x", "modul.*'module'"),
    ("report hotspots --filter function", "KEY=VALUE"),
    ("report hotspots --sort-desc Modul", "Modul.*Module"),
    ("report hotspots --format cvs", "did you mean 'csv'"),
    ("report hotspots --format csv --csv-delimiter several", "several"),
    ("report hotspots --limit ten", "'ten' is not a number"),
    ("report hotspots --time-filter 1s:2s", "'1s' is not a number"),
    ("report source --source-object function=wrok", "wrok.*'work'"),
    ("report result1", "'-r result1'"),
    ("export foldde", "did you mean 'folded'"),
    ("export folded --filter modul=x", "modul.*'module'"),
    ("finalize --search-dir absent", "'absent' is not a directory"),
    ("help colect", "did you mean 'collect'"),
    ("report --\033[2J\n\udcff", r"--\\x1b\[2J\\x0a\\xff"),
])
def test_wrong_usage_of_other_actions(intact, line, saying):
    refused(intact.sonde, *line.split(" "), status=2, saying=f"(?i){saying}")


def test_enormous_word_is_refused_at_once(sonde):
    refused(sonde, "report", "--" + "x" * 100_000, status=2, saying="unknown option")


def test_unwritable_output_file(intact):
    for path in ("absent/report.txt", ".", "/dev/full"):
        refused(intact.sonde, "report", "-r", intact.directory, "-o", path, status=1,
                saying=f"cannot write '{path}'")


@pytest.mark.parametrize("action", READERS, ids=" ".join)
def test_what_is_no_result(sonde, intact, action):
    refused(sonde, *action, status=1, saying="no result.*sonde")
    sonde.execute("sh", "-c", "mkdir folder; touch file; mkfifo pipe")
    for name in ("folder", "file", "pipe", "absent"):
        refused(sonde, *action, "-r", name, status=1, saying=name)
    copy_result(sonde, intact)
    refused(sonde, *action, "-r", "coppy", status=1, saying="did you mean copy")


@pytest.mark.parametrize("action", READERS, ids=" ".join)
def test_result_without_its_data(sonde, intact, action):
    copy = copy_result(sonde, intact, without=[JOURNAL, DATABASE])
    refused(sonde, *action, "-r", copy, status=1, saying="copy")
    for name in (JOURNAL, DATABASE):
        os.mkfifo(copy / name)
    refused(sonde, *action, "-r", copy, status=1, saying="copy")


@pytest.mark.parametrize("action", READERS, ids=" ".join)
def test_result_from_a_newer_version(sonde, intact, action):
    copy = copy_result(sonde, intact)
    manifest = copy / MANIFEST
    manifest.write_text(re.sub(r"\d+", "99", manifest.read_text(), count=1))
    refused(sonde, *action, "-r", copy, status=1, saying="newer")
    assert (copy / DATABASE).read_bytes() == (intact.directory / DATABASE).read_bytes()


def test_either_file_is_enough(sonde, intact):
    for name in (JOURNAL, DATABASE):
        copy = copy_result(sonde, intact, without=[name])
        stacks = sonde.run("export", "folded", "-r", copy).stdout
        assert harness.parse_folded(stacks) == intact.folded()


def test_read_only_result_is_finalized_in_memory(sonde, intact):
    copy = copy_result(sonde, intact, without=[DATABASE])
    copy.chmod(0o555)
    assert "work" in sonde.run("report", "-r", copy).stdout
    refused(sonde, "finalize", "-r", copy, status=1, saying="Permission denied")
    copy.chmod(0o755)


def test_torn_journal_gives_what_is_intact_with_a_warning(sonde, intact):
    copy = copy_result(sonde, intact, without=[DATABASE])
    os.truncate(copy / JOURNAL, (copy / JOURNAL).stat().st_size - 5)
    for view, warning in [("summary", "journal is cut short"), ("hotspots", "part of the run")]:
        done = sonde.run("report", view, "-r", copy)
        assert "work" in done.stdout and warning in done.stdout + done.stderr
    for view in (["report", "hotspots", "--format", "csv"], ["export", "folded"]):
        done = sonde.run(*view, "-r", copy)
        assert "work" in done.stdout and "journal" not in done.stdout
        assert re.search("^sonde: warning: .*journal", done.stderr, re.M)
    summary = json.loads(sonde.run("report", "-r", copy, "--format", "json").stdout)
    assert not summary["quality"]["ended_cleanly"]


def test_finalize_keeps_a_database_that_outlived_its_journal(sonde, intact):
    copy = copy_result(sonde, intact)
    os.truncate(copy / JOURNAL, (copy / JOURNAL).stat().st_size - 5)
    refused(sonde, "finalize", "-r", copy, status=1, saying="left as it was")
    assert (copy / DATABASE).read_bytes() == (intact.directory / DATABASE).read_bytes()


def test_damaged_journal_never_passes_for_whole(sonde, intact):
    whole = sonde.run("export", "folded", "-r", intact.directory)
    versions = damaged_versions((intact.directory / JOURNAL).read_bytes(), seed=1, count=48)
    for index, (damage, content) in enumerate([("emptied", b""), *versions]):
        copy = copy_result(sonde, intact, without=[DATABASE])
        (copy / JOURNAL).write_bytes(content)
        done = sonde.run("export", "folded", "-r", copy, check=False, timeout=HANG_S)
        if done.returncode:
            assert done.returncode == 1, (damage, done)
            assert_one_message(done)
        elif done.stdout != whole.stdout:
            assert re.search("^sonde: warning: .*journal", done.stderr, re.M), (damage, done)
        assert_view_survives(sonde, copy, VIEWS[index % len(VIEWS)], damage)


@pytest.mark.parametrize("without", [[], [JOURNAL]], ids=["with journal", "alone"])
def test_damaged_database_is_rebuilt_or_refused(sonde, intact, without):
    whole = sonde.run("export", "folded", "-r", intact.directory)
    versions = damaged_versions((intact.directory / DATABASE).read_bytes(), seed=2, count=72)
    for index, (damage, content) in enumerate(versions):
        copy = copy_result(sonde, intact, without)
        (copy / DATABASE).write_bytes(content)
        done = sonde.run("export", "folded", "-r", copy, check=False, timeout=HANG_S)
        if done.returncode:
            assert done.returncode == 1 and (without or "finalize" in done.stderr), (damage, done)
            assert_one_message(done)
        else:
            assert done.stdout == whole.stdout, damage
        assert_view_survives(sonde, copy, VIEWS[index % len(VIEWS)], damage)


def test_foreign_database_is_rebuilt(sonde, intact):
    copy = copy_result(sonde, intact, without=[DATABASE])
    with closing(sqlite3.connect(copy / DATABASE)) as database:
        database.execute("CREATE TABLE recipes (name)")
    stacks = sonde.run("export", "folded", "-r", copy).stdout
    assert harness.parse_folded(stacks) == intact.folded()


def test_a_database_from_before_a_table_was_added_opens(sonde, intact):
    copy = copy_result(sonde, intact, without=[JOURNAL])
    with closing(sqlite3.connect(copy / DATABASE, isolation_level=None)) as database:
        database.execute("DELETE FROM catalogue WHERE name = 'jump_targets'")
        assert sonde.run("export", "folded", "-r", copy, check=False).returncode == 1
        database.execute("DROP TABLE jump_targets")
    done = sonde.run("export", "folded", "-r", copy)
    assert harness.parse_folded(done.stdout) == intact.folded() and not done.stderr
