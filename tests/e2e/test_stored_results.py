"""A result that an earlier release stored opens whole, and gives the same figures."""

import json
import re

import pytest

import stored_results
from stored_results import RESULT

each_archive = pytest.mark.parametrize(
    "archive", stored_results.archives(), ids=lambda path: f"{path.parent.name}/{path.name}")


def content(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def values(row, columns):
    """Numbers as such, since their last digit depends on the machine's mathematical library."""
    return {column: float(row[column]) if re.fullmatch(r"\d+\.\d+(e.\d+)?", row[column])
            else row[column] for column in columns}


def test_each_analysis_has_a_stored_result(sonde):
    stored = {path.name.removesuffix(".tar.xz") for path in stored_results.archives()}
    assert set(stored_results.listed(sonde, "collect", "Analyses")) <= stored


@each_archive
def test_reports_keep_their_columns_and_figures(sonde, archive):
    stored_results.unpack(archive, sonde)
    before = content(sonde.cwd / RESULT)
    for words, stored in stored_results.stored_reports(archive).items():
        rows = stored_results.report(sonde, words)
        if words == "summary":  # it may gain rows anywhere
            by_metric = {row["Metric"]: row for row in rows}
            rows = [by_metric[row["Metric"]] for row in stored]
        assert len(rows) >= len(stored), words
        for row, expected in zip(rows, stored):
            assert values(row, expected) == pytest.approx(values(expected, expected), 1e-9), words
    assert content(sonde.cwd / RESULT) == before


@each_archive
def test_the_journal_alone_gives_the_same_totals(sonde, archive):
    def totals():
        summary = json.loads(sonde.run("report", "-r", RESULT, "--format", "json").stdout)
        return [summary[key] for key in ("cpu_s", "elapsed_s", "samples", "threads", "ranks")]

    stored_results.unpack(archive, sonde)
    stored = totals()
    (sonde.cwd / RESULT / "result.db").unlink()
    assert totals() == stored
