"""The routes with which the page starts, follows and stops collections."""

import json
import os
import re
import signal
import time
from pathlib import Path

import pytest

import harness
import mpi_jobs
from web_client import Server

ENDED = ("done", "failed")
FOREVER = {"program": "sleep", "arguments": ["600"]}


class Runs:
    def __init__(self, client):
        self.client = client

    def post(self, verb, body):
        response = self.client.post(f"runs/{verb}", body)
        assert response.status == 200, response.body
        return response.json

    def start(self, **form):
        return self.post("start", {"analysis": "hotspots", **form})

    def state(self, run, offset=0):
        return self.client.get("runs/state", {"id": run["id"], "offset": offset}).json

    def wait(self, run, condition=lambda now: now["state"] in ENDED):
        deadline = time.monotonic() + harness.TIMEOUT_S
        while not condition(now := self.state(run)):
            assert now["state"] not in ENDED and time.monotonic() < deadline, now
            time.sleep(0.02)
        return now

    def wait_for_state(self, run, state):
        return self.wait(run, lambda now: now["state"] == state)

    def wait_for_output(self, run, pattern):
        return re.search(pattern, output_of(self.wait(
            run, lambda now: re.search(pattern, output_of(now)))))

    def complete(self, **form):
        return self.wait(self.start(**form))

    def stop(self, run):
        self.post("stop", {"id": run["id"]})
        return self.wait(run)


def output_of(run):
    return run["output"]["text"]


def shell(script):
    return {"program": "sh", "arguments": ["-c", script]}


def is_alive(pid):
    try:
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def summary_of(sonde, run):
    return json.loads(sonde.run("report", "summary", "-r", run["result"], "--format=json").stdout)


def serve(sonde):
    return Server(sonde, sonde.cwd, "--enable-server-profiling")


@pytest.fixture(scope="module")
def runs(module_sonde):
    with serve(module_sonde) as server:
        yield Runs(server.login())


def test_the_choices_are_those_of_the_command_line(runs, module_sonde):
    choices = runs.client.get("runs/choices").json
    text = " ".join(module_sonde.run("help", "collect").stdout.split())
    assert {"hotspots", "threading"} <= {each["name"] for each in choices["analyses"]}
    assert {"name": "sampling-interval", "value": "MS"}.items() <= choices["knobs"][0].items()
    for each in choices["analyses"] + choices["knobs"]:
        assert each["name"] in text and each["description"] in text


def test_a_run_leaves_a_result_with_its_analysis_and_knobs(runs, module_sonde, build):
    run = runs.complete(program=str(build("two_acts.c")), analysis="threading",
                        knobs=["sampling-interval=20"])
    assert (run["state"], run["exit_status"], run["error"]) == ("done", 0, None)
    summary = summary_of(module_sonde, run)
    assert summary["analysis"] == "threading"
    assert 0 < summary["samples"] < 2 * summary["cpu_s"] / 0.020
    assert "first_act" in [each["function"] for each in summary["hotspots"]]
    listed = {each["name"]: each["state"] for each in runs.client.get("results").json["results"]}
    assert listed[run["result"]] == "ready"
    assert runs.client.get("runs").json["runs"][0]["id"] == run["id"]


@pytest.mark.parametrize("wrapper", ["", 'echo wrapped; "$@"'])
def test_arguments_pass_through_no_shell(runs, module_sonde, wrapper):
    words = ["a b", "", "$(touch made)", "; touch made", "`touch made`", "*", "it's", "-r", "é"]
    run = runs.complete(program="printf", arguments=["[%s]", *words], wrapper=wrapper)
    assert "".join(f"[{word}]" for word in words) in output_of(run)
    assert output_of(run).startswith("wrapped\n") == bool(wrapper)
    assert not (module_sonde.cwd / "made").exists()


def test_the_equivalent_command_line_does_the_same(runs, module_sonde):
    form = {"analysis": "hotspots", "environment": ["WORD=first", "WORD=it's $x"],
            "working_directory": "/usr", "wrapper": 'export OUTER=1\n"$@"',
            **shell('echo "$WORD|$OUTER|$(pwd)"')}
    command = runs.post("preview", form)["command"]
    path = f"{module_sonde.binary.parent}:{harness.SYSTEM_PATH}"
    typed = module_sonde.execute("sh", "-c", command, env={"PATH": path})
    assert typed.stdout == "it's $x|1|/usr\n"
    assert output_of(runs.complete(**form)).startswith(typed.stdout)


def test_the_working_directory(runs, module_sonde):
    folder = module_sonde.cwd / "a folder"
    folder.mkdir()
    (folder / "where").write_text("#!/bin/sh\npwd -P\n")
    (folder / "where").chmod(0o755)
    for form, expected in [({}, module_sonde.cwd), ({"in_program_directory": True}, folder),
                           ({"working_directory": "~/a folder", "program": "./where"}, folder)]:
        run = runs.complete(**{"program": "a folder/where", **form})
        assert output_of(run).startswith(f"{expected}\n")


def test_the_program_inherits_nothing_of_the_server(runs):
    signals = runs.complete(program="grep", arguments=["^Sig[BI]", "/proc/self/status"])
    assert re.findall(r"^Sig\w+:\t(\w+)", output_of(signals), re.M) == ["0" * 16] * 2
    files = runs.complete(wrapper='ls -l /proc/$$/fd; : "$@"', program="true")
    opened = dict(re.findall(r" (\d+) -> (\S+)", output_of(files)))
    assert opened.keys() == {"0", "1", "2"} and opened["0"] == "/dev/null"


def test_output_comes_while_the_program_runs_and_stays_text(runs):
    script = r"printf 'a\033[31mb\033]c\0\377\303\251\t\n\303'; exec sleep 600"
    run = runs.start(**shell(script))
    runs.wait_for_output(run, "\n")
    live = runs.state(run)["output"]
    assert live == {"text": "ab\\x1b]c\\x00\\xffé\t\n", "from": 0, "next": 16}
    runs.stop(run)
    assert output_of(runs.state(run, live["next"])).startswith("\\xc3")


def test_only_the_end_of_a_flood_is_kept(runs):
    output = runs.complete(program="seq", arguments=["500000"])["output"]
    assert output["next"] > 3_000_000 and output["next"] - output["from"] == 256 * 1024
    numbers = [int(line) for line in output["text"].partition("500000\n")[0].split()[1:]]
    assert len(numbers) > 30_000 and numbers == list(range(numbers[0], 500000))


def test_pause_resume_and_stop(runs, module_sonde):
    run = runs.start(start_paused=True, **FOREVER)
    runs.wait_for_state(run, "paused")
    assert runs.post("resume", {"id": run["id"]})["state"] == "recording"
    assert runs.post("pause", {"id": run["id"]})["state"] == "paused"
    module_sonde.run("command", "resume", "-r", run["result"])
    assert runs.state(run)["state"] == "recording"
    assert {"state": "done", "stopped": True}.items() <= runs.stop(run).items()
    summary = summary_of(module_sonde, run)
    assert 0 < summary["paused_s"] < summary["elapsed_s"]
    assert "has ended" in runs.client.post("runs/pause", {"id": run["id"]}).error


def test_stop_ends_the_whole_job_of_a_wrapper(runs, module_sonde):
    run = runs.start(wrapper='(trap "" TERM; exec sh -c \'echo "deaf $$."; exec sleep 600\') &\n'
                             '"$@"; sleep 600', **shell('echo "program $$."; exec sleep 600'))
    pids = [runs.wait_for_output(run, rf"{name} (\d+)\.")[1] for name in ("deaf", "program")]
    run = runs.stop(run)
    assert run["state"] == "done" and not any(map(is_alive, pids))
    assert summary_of(module_sonde, run)["quality"]["ended_cleanly"]


def test_a_wrapper_may_start_several_collectors(runs, module_sonde):
    run = runs.start(wrapper='"$@" & "$@" & "$@" & wait', **shell("echo up; exec sleep 600"))
    runs.wait(run, lambda now: output_of(now).count("up") == 3)
    assert runs.post("pause", {"id": run["id"]})["state"] == "paused"
    names = [f"{run['result'].split('/')[0]}/{number}" for number in range(3)]
    for name in names:
        assert ": paused: " in module_sonde.run("command", "status", "-r", name).stdout
    assert runs.stop(run)["result"] == names[0]
    listed = {each["name"]: each["state"] for each in runs.client.get("results").json["results"]}
    assert [listed[name] for name in names] == ["ready"] * 3


def test_the_ranks_of_a_wrapper_share_one_result(runs, module_sonde):
    launcher = " ".join(mpi_jobs.MPICH.launcher)
    run = runs.start(wrapper=f'{launcher} -n 3 "$@"', **shell("echo up; exec sleep 600"))
    runs.wait(run, lambda now: output_of(now).count("up") == 3)
    run = runs.post("pause", {"id": run["id"]})
    status = module_sonde.run("command", "status", "-r", run["result"]).stdout
    assert ": paused: " in status and "3 of 3 ranks" in status
    assert summary_of(module_sonde, runs.stop(run))["ranks"] == 3


def test_attaching_leaves_the_process_running(runs, module_sonde):
    module_sonde.require_perf()
    process = module_sonde.start("sleep", "601")
    try:
        listed = runs.client.get("runs/processes").json["processes"]
        assert {each["pid"]: each["command"] for each in listed}[process.pid] == "sleep 601"
        assert os.geteuid() != 0 or os.getpid() not in [each["pid"] for each in listed]
        run = runs.start(pid=process.pid)
        runs.wait_for_state(run, "recording")
        assert runs.stop(run)["state"] == "done" and process.poll() is None
    finally:
        process.send_signal(signal.SIGKILL)
        module_sonde.finish(process, check=False)


@pytest.mark.parametrize("form, message", [
    ({"program": "/no/such/program"}, "cannot run /no/such/program: there is no such file"),
    ({"program": "/etc/passwd"}, "make it executable"),
    ({"program": "true", "knobs": ["sampling-interval=soon"]}, "sampling-interval"),
    ({"program": "true", "wrapper": 'no-such-launcher "$@"'}, "script ended with status 127"),
])
def test_a_run_that_cannot_begin_says_why_and_leaves_nothing(runs, module_sonde, form, message):
    run = runs.complete(**form)
    assert run["state"] == "failed" and message in run["error"]
    assert not (module_sonde.cwd / run["result"]).exists()


def test_a_program_that_fails_still_has_its_result(runs):
    run = runs.complete(**shell("exit 3"))
    assert (run["state"], run["exit_status"]) == ("done", 3)


@pytest.mark.parametrize("form, message", [
    ({"program": ""}, "name a program"),
    ({"program": 7}, "does not describe a run"),
    ({"result_directory": "/tmp"}, "does not describe a run"),
    ({"analysis": "--help"}, "unknown analysis"),
    ({"pid": 2**40}, "not both"),
    ({"arguments": "a b"}, "as a list"),
    ({"arguments": [1]}, "item 1 of the arguments"),
    ({"arguments": [""] * 1025}, "at most 1024"),
    ({"environment": ["NAME"]}, "NAME=VALUE"),
    ({"wrapper": "mpirun -np 4"}, "never starts Sonde"),
    ({"in_program_directory": True}, "give the program's path"),
    ({"working_directory": "/etc/passwd"}, "cannot run in /etc/passwd: Not a directory"),
])
def test_a_bad_request_is_refused(runs, module_sonde, form, message):
    before = set(module_sonde.cwd.iterdir())
    response = runs.client.post("runs/start", {"analysis": "hotspots", "program": "true", **form})
    assert response.status in (400, 422) and message in response.error
    assert set(module_sonde.cwd.iterdir()) == before


def test_unknown_runs_and_routes_are_refused(runs):
    assert "no such run" in runs.client.get("runs/state", {"id": 10**30}).error
    assert "no such run" in runs.client.post("runs/stop", {"id": "1"}).error
    assert "whole number" in runs.client.get("runs/state", {"id": 1, "offset": -1}).error
    assert "no route" in runs.client.get("runs/start", {"program": "true"}).error


def test_runs_are_limited_and_end_with_the_server(sonde):
    with serve(sonde) as server:
        runs = Runs(server.login())
        started = [runs.start(**shell('echo "$$."; exec sleep 600')) for _ in range(8)]
        pids = [runs.wait_for_output(run, r"(\d+)\.\n")[1] for run in started]
        refused = runs.client.post("runs/start", {"analysis": "hotspots", **FOREVER})
        assert "8 runs are going on" in refused.error
        runs.stop(started[0])
        for _ in range(17):
            runs.complete(program="/no/such/program")
        listed = [run["id"] for run in runs.client.get("runs").json["runs"]]
        assert listed == list(range(25, 1, -1))
    assert not any(map(is_alive, pids))
    assert all((sonde.cwd / run["result"] / "result.db").exists() for run in started)
