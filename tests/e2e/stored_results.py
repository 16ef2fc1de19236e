"""The results in tests/fixtures: an archive for each, beside the reports that it must give."""

import csv
import json
import re
import tarfile

from harness import REPOSITORY, give_to_user

FIXTURES = REPOSITORY / "tests/fixtures"
RESULT = "result"


def archives():
    return sorted(FIXTURES.glob("format-*/*.tar.xz"))


def reports_path(archive):
    return archive.with_name(archive.name.removesuffix(".tar.xz") + ".json")


def stored_reports(archive):
    """The first rows of each report, by the words that ask for it."""
    reports = json.loads(reports_path(archive).read_text())
    return {words: list(csv.DictReader(lines)) for words, lines in reports.items()}


def unpack(archive, sonde):
    with tarfile.open(archive) as members:
        members.extractall(sonde.cwd)
    for path in [sonde.cwd / RESULT, *(sonde.cwd / RESULT).rglob("*")]:
        give_to_user(path)


def report(sonde, words, check=True):
    done = sonde.run("report", *words.split(), "-r", RESULT, "--format", "csv", env={"TZ": "UTC"},
                     check=check)
    return list(csv.DictReader(done.stdout.splitlines())) if done.returncode == 0 else []


def listed(sonde, action, heading):
    section = sonde.run("help", action).stdout.split(f"\n{heading}:\n")[1].split("\n\n")[0]
    return re.findall(r"^  (\S+)", section, re.M)
