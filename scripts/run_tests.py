"""Runs the named test suites, each to its end, and prints their totals."""

import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

UNIT_TIMEOUT_S = 300
TWO_FILES_AT_ONCE = ("-n", "2", "--dist", "loadfile")


def count_outcomes(reports: Path, returncode: int) -> Counter[str]:
    """Counts the JUnit files in `reports`. A crash, a leak or an empty run is a failure too."""
    outcomes: Counter[str] = Counter()
    for report in reports.glob("*.xml"):
        for case in ElementTree.parse(report).iter("testcase"):
            tags = {child.tag for child in case}
            if tags & {"failure", "error"}:
                outcomes["failed"] += 1
            else:
                outcomes["skipped" if "skipped" in tags else "passed"] += 1
    if not outcomes["failed"] and (returncode != 0 or outcomes.total() == 0):
        outcomes["failed"] = 1
    return outcomes


def run_unit_program(program: Path) -> Counter[str]:
    with tempfile.TemporaryDirectory() as reports:
        environment = {**os.environ, "CMOCKA_MESSAGE_OUTPUT": "xml",
                       "CMOCKA_XML_FILE": f"{reports}/%g.xml"}
        done = subprocess.run(["timeout", "--verbose", str(UNIT_TIMEOUT_S), program],
                              env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                              text=True, errors="replace")
        outcomes = count_outcomes(Path(reports), done.returncode)
        print(f"{program}: {describe(outcomes)}", flush=True)
        if outcomes["failed"]:
            print(done.stdout, *(report.read_text() for report in Path(reports).iterdir()))
        return outcomes


def run_units(build: str) -> Counter[str]:
    sources = sorted(Path("tests/unit").glob("test_*.c"))
    return sum((run_unit_program(Path(build, "unit", s.stem)) for s in sources), Counter())


def run_pytest(build: str, *arguments: str) -> Counter[str]:
    with tempfile.TemporaryDirectory() as reports:
        done = subprocess.run(
            [sys.executable, "-m", "pytest", "-q", f"--junitxml={reports}/all.xml", *arguments],
            env={**os.environ, "SONDE_BUILD": build})
        return count_outcomes(Path(reports), done.returncode)


def run_end_to_end(build: str, markers: str = "") -> Counter[str]:
    together = run_pytest(build, "tests/e2e", "-m", f"not alone {markers}", *TWO_FILES_AT_ONCE)
    return together + run_pytest(build, "tests/e2e", "-m", f"alone {markers}")


def run_browser(build: str) -> Counter[str]:
    with tempfile.TemporaryDirectory() as reports:
        done = subprocess.run(
            ["node_modules/.bin/playwright", "test", "--reporter=list,junit"], cwd="web",
            env={**os.environ, "SONDE_BUILD": build,
                 "PLAYWRIGHT_JUNIT_OUTPUT_FILE": f"{reports}/all.xml"})
        return count_outcomes(Path(reports), done.returncode)


SUITES: dict[str, Callable[[], Counter[str]]] = {
    "unit": partial(run_units, "build"),
    "e2e": partial(run_end_to_end, "build"),
    "browser": partial(run_browser, "build"),
    "unit-sanitized": partial(run_units, "build/sanitize"),
    "e2e-sanitized": partial(run_end_to_end, "build/sanitize",
                             "and not real_program and not plain_only"),
    "clients": partial(run_pytest, "build", "tests/clients", *TWO_FILES_AT_ONCE),
    "aarch64": partial(run_pytest, "build", "tests/aarch64", *TWO_FILES_AT_ONCE),
}


def describe(outcomes: Counter[str]) -> str:
    return ", ".join(f"{outcomes[kind]} {kind}" for kind in ("passed", "failed", "skipped"))


def main(names: list[str]) -> int:
    if not names or not set(names) <= set(SUITES):
        print(f"Name one or more suites: {', '.join(SUITES)}", file=sys.stderr)
        return 2
    os.chdir(Path(__file__).resolve().parents[1])
    results = {}
    with tempfile.TemporaryDirectory(prefix="sonde-programs-") as programs:
        os.chmod(programs, 0o755)
        os.environ["SONDE_TEST_PROGRAMS"] = os.path.realpath(programs)
        for name in names:
            print(f"\n== {name}", flush=True)
            results[name] = SUITES[name]()
    print()
    for name, outcomes in results.items():
        print(f"{name + ':':16}{describe(outcomes)}")
    total = sum(results.values(), Counter[str]())
    print(describe(total))
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
