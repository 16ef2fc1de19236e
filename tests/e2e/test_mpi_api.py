"""The routes about MPI: their figures are the command line's, and what the program did."""

import re
import shutil
from collections import Counter

import pytest

import harness
from mpi_jobs import OPEN_MPI
from test_api import Api, seconds
from web_client import Server

RANKS, ROUNDS, LATE_ROUNDS = 3, 40, 2
MANY_RANKS = 300
SELECTIONS = [{}, {"filter": ["rank=0", "rank=2"]}]
KINDS_CALLED = 3


@pytest.fixture(scope="module")
def api(module_sonde, build):
    module_sonde.execute("mkdir", "data")
    ring = OPEN_MPI.build(build, "ring.c")
    with Server(module_sonde, "data") as server:
        api = Api(module_sonde, server.login())
        for name, analysis, rounds in [("ring", "trace", ROUNDS), ("busy", "trace", 2000),
                                       ("totals", "threading", ROUNDS)]:
            OPEN_MPI.execute(module_sonde, RANKS, *module_sonde.command(False), "collect",
                             analysis, "-r", api.data / name, "--", ring, rounds, LATE_ROUNDS)
        api.generate("serial", 100, 1, 4)
        module_sonde.execute(module_sonde.tools / "generate_trace", api.data / "many", MANY_RANKS,
                             100_000)
        yield api
    assert server.stderr == ""


def cells_of(matrix):
    return {(sender, receiver): amounts for sender, receiver, *amounts
            in zip(*(matrix[key] for key in ["sender", "receiver", "count", "bytes", "time_s"]))}


def shares_s(timeline, track):
    bin_s = (timeline["to_s"] - timeline["from_s"]) / timeline["bins"]
    return sum((ord(code) - 40) / 50 * bin_s for codes in track["shares"].values()
               for code in codes)


def test_the_catalog_tells_which_tabs_apply(api):
    assert api.get("catalog", "ring")["mpi"] == {"ranks": RANKS, "traced": True}
    assert api.get("catalog", "totals")["mpi"] == {"ranks": RANKS, "traced": False}
    assert "mpi" not in api.get("catalog", "serial")


@pytest.mark.parametrize("route, key", [("ranks", "tracks"), ("message-lines", "messages"),
                                        ("matrix", "sender"), ("balance", "rows")])
def test_a_result_without_mpi_has_empty_answers(api, route, key):
    assert api.get(route, "serial")[key] == []


@pytest.mark.parametrize("selection", SELECTIONS)
def test_the_matrix_is_the_report_of_messages(api, selection):
    rows = api.printed("messages", "ring", selection)
    assert rows
    assert cells_of(api.get("matrix", "ring", selection)) == {
        (row["Sender"], row["Receiver"]): [row["Count"], row["Bytes"], seconds(row["Time"])]
        for row in rows}


@pytest.mark.parametrize("sender, receiver, span, block",
                         [(0, 0, MANY_RANKS, 4), (40, 30, 200, 2), (284, 284, 16, 1)])
def test_blocks_sum_their_ranks(api, sender, receiver, span, block):
    matrix = api.get("matrix", "many", {"sender": sender, "receiver": receiver, "span": span})
    expected = Counter()
    for row in api.printed("messages", "many"):
        down, across = row["Sender"] - sender, row["Receiver"] - receiver
        if 0 <= down < span and 0 <= across < span:
            cell = (row["Sender"] - down % block, row["Receiver"] - across % block)
            expected[cell] += row["Bytes"]
    assert expected and matrix["block"] == block
    assert {cell: amounts[1] for cell, amounts in cells_of(matrix).items()} == expected


@pytest.mark.parametrize("selection", SELECTIONS)
def test_the_balance_is_the_report_of_ranks(api, selection):
    rows = api.get("balance", "ring", {"sort": "mpi", "order": "falling", **selection})["rows"]
    assert [row["mpi_s"] for row in rows] == sorted((row["mpi_s"] for row in rows), reverse=True)
    assert {row["rank"]: (row["computing_s"], row["mpi_s"], sum(row["kinds_s"].values()))
            for row in rows} == {
        row["Rank"]: (seconds(row["Outside Time"]), *[seconds(row["MPI Time"])] * 2)
        for row in api.printed("mpi-ranks", "ring", selection)}


def test_tracks_have_each_call_at_its_line(api):
    timeline = api.get("ranks", "ring")
    assert [track["rank"] for track in timeline["tracks"]] == list(range(RANKS))
    source = (harness.REPOSITORY / "tests/programs/ring.c").read_text().splitlines()
    for track in timeline["tracks"]:
        sites = [timeline["sites"][index] for index in track["calls"]["site"]]
        names = Counter(site["name"] for site in sites)
        assert track["has_all_calls"]
        assert (names["MPI_Waitall"], names["MPI_Allreduce"]) == (ROUNDS, LATE_ROUNDS)
        assert all(re.search(rf"{site['name']}\(", source[site["line"] - 1]) for site in sites)


@pytest.mark.parametrize("result", ["ring", "busy", "totals"])
def test_the_shares_add_up_to_the_time_in_mpi(api, result):
    timeline = api.get("ranks", result, {"bins": 2000})
    assert timeline["from_totals"] == (result == "totals")
    assert all(track["has_all_calls"] == (result == "ring") for track in timeline["tracks"])
    rounding_s = 0.01 * KINDS_CALLED * timeline["to_s"]
    assert [shares_s(timeline, track) for track in timeline["tracks"]] == [
        pytest.approx(row["mpi_s"], abs=rounding_s) for row in api.get("balance", result)["rows"]]


def test_lines_are_the_messages_among_the_ranks_of_the_page(api):
    counts = {(row["Sender"], row["Receiver"]): row["Count"]
              for row in api.printed("messages", "ring")}
    for offset in [0, 1]:
        lines = api.get("message-lines", "ring", {"offset": offset})["messages"]
        assert Counter((line["sender"], line["receiver"]) for line in lines) == {
            pair: count for pair, count in counts.items() if min(pair) >= offset}
        assert all(line["sent_s"] <= line["received_s"] for line in lines)


def test_a_range_has_the_lines_that_reach_into_it(api):
    lines = api.get("message-lines", "ring")["messages"]
    from_s = sorted(line["sent_s"] for line in lines)[len(lines) // 2]
    later = api.get("message-lines", "ring", {"from": f"{from_s:.9f}"})["messages"]
    assert sorted(map(str, later)) == sorted(str(line) for line in lines
                                             if line["received_s"] >= from_s)


def test_too_many_lines_are_thinned_and_counted(api):
    lines = api.get("message-lines", "busy")
    assert lines["count"] == sum(row["Count"] for row in api.printed("messages", "busy"))
    assert len(lines["messages"]) == 1000
    assert len({line["sender"] for line in lines["messages"]}) == RANKS


@pytest.mark.real_program
def test_a_call_that_never_returned_is_not_computing(api, build):
    OPEN_MPI.execute(api.sonde, 2, *api.sonde.command(False), "collect", "trace", "-r",
                     api.data / "hung", "--", OPEN_MPI.build(build, "mpi_patterns.c"), "hang",
                     check=False)
    timeline = api.get("ranks", "hung")
    last_calls = [(timeline["sites"][calls["site"][-1]]["name"], calls["peer"][-1],
                   calls["end_s"][-1] - calls["begin_s"][-1])
                  for calls in (track["calls"] for track in timeline["tracks"])]
    assert last_calls == [("MPI_Recv", row["Peer"], seconds(row["Wait Time"]))
                          for row in api.printed("mpi-pending", "hung")
                          if row["State"] == "In call"]


def test_ranks_come_in_pages(api):
    timeline = api.get("ranks", "many", {"offset": MANY_RANKS - 10, "bins": 2000})
    assert timeline["track_count"] == MANY_RANKS
    assert [track["rank"] for track in timeline["tracks"]] == list(range(MANY_RANKS))[-10:]
    assert all(track["begin_s"] < track["end_s"] for track in timeline["tracks"])


def test_threads_name_their_ranks(api):
    tracks = api.get("timeline", "ring", {"bins": 1})["tracks"]
    assert {track["rank"] for track in tracks} == set(range(RANKS))
    assert all(track["tid"] for track in tracks)


def test_a_job_without_its_first_journal_is_listed(api):
    copy = shutil.copytree(api.data / "ring", api.data / "headless",
                           ignore=shutil.ignore_patterns("*.db", "journal-0"))
    harness.give_to_user(copy)
    assert api.listed()["headless"]["state"] == "unfinalized"
    assert api.get("summary", "headless")["ranks"] == RANKS - 1


@pytest.mark.parametrize("route, parameters", [
    ("ranks", {"limit": 65}), ("ranks", {"from": 2, "to": 1}), ("matrix", {"span": 0}),
    ("message-lines", {"offset": "-1"}), ("balance", {"sort": "colour"})])
def test_bad_parameters_are_refused(api, route, parameters):
    assert api.ask(route, "ring", parameters).status == 400
