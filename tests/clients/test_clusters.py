"""Jobs across two hosts whose clocks differ, and under a real Slurm."""

import json
import re

import pytest

import clusters
import harness
from mpi_jobs import MPICH, OPEN_MPI


@pytest.fixture(scope="module")
def two_hosts(workspace):
    with clusters.start(workspace / "two-hosts", clusters.TWO_HOSTS, ()) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def slurm(workspace):
    with clusters.start(workspace / "slurm", clusters.SLURM,
                        ("munged", "slurmctld", "slurmd", "srun")) as cluster:
        yield cluster


def the_one_result(sonde, process):
    [directory] = sonde.cwd.glob("r0*")
    assert len(re.findall(r"^Result  ", process.stderr, re.M)) == 1, process.stderr
    return harness.Run(sonde, directory, process)


def assert_exact_traffic(run):
    sent = {f"bytes.{row['Sender']}.{row['Receiver']}": float(row["Bytes"])
            for row in run.report("messages") if float(row["Bytes"])}
    assert sent == {key: value for key, value in run.truth.items() if key.startswith("bytes.")}


@pytest.fixture(scope="module")
def across_hosts(two_hosts, module_sonde, build):
    process = two_hosts.execute(
        module_sonde, "mpirun.openmpi", "--allow-run-as-root", "--bind-to", "none",
        "--host", "one:2,two:2", "--mca", "plm_rsh_agent", two_hosts.folder / "remote-shell",
        "--mca", "plm_rsh_no_tree_spawn", "1", "--mca", "btl", "self,tcp", "--mca", "pml", "ob1",
        "--mca", "mpi_yield_when_idle", "1", module_sonde.binary, "collect", "trace", "--",
        OPEN_MPI.build(build, "ring.c"), 20, 2)
    return the_one_result(module_sonde, process)


def test_two_hosts_write_one_result(across_hosts):
    rows = across_hosts.report("hotspots", "--group-by", "host,rank")
    assert sorted((row["Rank"], row["Host"]) for row in rows) == \
        [("0", "one"), ("1", "one"), ("2", "two"), ("3", "two")]
    summary = across_hosts.summary()
    assert summary["hosts"] == ["one", "two"] and summary["elapsed_s"] < clusters.SKEW_S / 10
    assert_exact_traffic(across_hosts)


def test_no_message_is_received_before_it_is_sent(across_hosts):
    exported = across_hosts.sonde.run("export", "trace-json", "-r", across_hosts.directory)
    events = json.loads(exported.stdout)["traceEvents"]
    sent, received = ({event["id"]: event["ts"] for event in events if event["ph"] == phase}
                      for phase in "sf")
    assert len(sent) == 4 * 20 + 2 and sent.keys() == received.keys()
    assert all(sent[message] <= received[message] for message in sent)


def test_hydra_across_two_hosts(two_hosts, sonde):
    process = two_hosts.execute(
        sonde, "mpirun.mpich", "-launcher", "ssh", "-launcher-exec",
        two_hosts.folder / "remote-shell", "-hosts", "one,two", "-n", 4,
        sonde.binary, "collect", "hotspots", "--", "sleep", 1)
    summary = the_one_result(sonde, process).summary()
    assert (summary["ranks"], summary["hosts"]) == (4, ["one", "two"])


def in_slurm(slurm, sonde, *command, env=None):
    return slurm.execute(sonde, *clusters.AS_USER, *command,
                         env={"SLURM_CONF": slurm.folder / "slurm.conf", **(env or {})})


@pytest.mark.parametrize("mpi, plugin", [(MPICH, "pmi2"), (OPEN_MPI, "pmix")], ids=str)
def test_srun(slurm, sonde, build, mpi, plugin):
    process = in_slurm(slurm, sonde, "srun", f"--mpi={plugin}", "-n", 3, sonde.binary, "collect",
                       "threading", "--", mpi.build(build, "ring.c"), 5, 1, env=mpi.env)
    run = the_one_result(sonde, process)
    assert run.summary()["ranks"] == 3
    assert_exact_traffic(run)


def test_a_batch_script_and_its_steps(slurm, sonde):
    collect = f"{sonde.binary} collect hotspots -- true"
    in_slurm(slurm, sonde, "sbatch", "--wait", "-n", 3, "--wrap",
             f"{collect}; srun {collect}; srun -n 2 {collect}")
    sizes = [len(list(folder.glob("journal-*"))) for folder in sorted(sonde.cwd.glob("r0*"))]
    assert sizes == [1, 3, 2]
    assert not re.search(r"Ranks? \S+: missing", next(sonde.cwd.glob("slurm-*.out")).read_text())
