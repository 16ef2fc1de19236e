"""Clusters on one machine, each in namespaces of its own: two hosts, or a Slurm.

A cluster's first process is that of a PID namespace too, so nothing of it outlives that process.
"""

import contextlib
import os
import shutil
import subprocess

import pytest

import harness

AS_USER = ["setpriv", f"--reuid={harness.NOBODY}", f"--regid={harness.NOBODY}", "--clear-groups"]
ROOT_PATH = f"{harness.SYSTEM_PATH}:/usr/sbin:/sbin"
SKEW_S = 5000

TWO_HOSTS = f"""
hostname front
ip link add bridge type bridge
ip address add 10.77.0.254/24 dev bridge
ip link set bridge up
printf '127.0.0.1 localhost\\n10.77.0.254 front\\n10.77.0.1 one\\n10.77.0.2 two\\n' >hosts
mount --bind hosts /etc/hosts
number=0
for host in one two; do
    number=$((number + 1))
    mkfifo $host.ready
    unshare -n -u -i -T --monotonic $((number * {SKEW_S})) --fork \\
        sh -c "hostname $host; echo \\$\\$ >$host.ready; exec sleep infinity" &
    read pid <$host.ready
    echo $pid >$host.pid
    ip link add $host type veth peer name eth0 netns $pid
    ip link set $host master bridge up
    nsenter -t $pid -n sh -c \\
        "ip link set lo up; ip address add 10.77.0.$number/24 dev eth0; ip link set eth0 up"
done
cat >remote-shell <<END
#!/bin/sh
while [ "\\${{1#-}}" != "\\$1" ]; do shift; done
pid=\\$(cat "$PWD/\\$1.pid")
shift
exec nsenter -t \\$pid -n -u -i -T {" ".join(AS_USER)} sh -c "\\$*"
END
chmod +x remote-shell
"""

SLURM = """
hostname localhost
ip address add 127.0.0.2/8 dev lo
mkdir state spool
head -c 128 /dev/urandom >munge.key
chmod 600 munge.key
cat >slurm.conf <<END
ClusterName=sonde
SlurmctldHost=localhost
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$PWD/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SlurmdParameters=config_overrides
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
NodeName=localhost CPUs=8 State=UNKNOWN
PartitionName=all Nodes=localhost Default=YES State=UP
END
export SLURM_CONF=$PWD/slurm.conf
await() {
    for attempt in $(seq 600); do
        if eval "$1"; then return; fi
        sleep 0.1
    done
    exit 1
}
munged -F -f --key-file munge.key --socket $PWD/munge.socket --pid-file munge.pid \\
    --seed-file munge.seed &
await '[ -S munge.socket ]'
slurmctld -D &
slurmd -D -N localhost &
await '[ "$(sinfo -h -o %T)" = idle ]'
"""


class Cluster:
    def __init__(self, folder, pid):
        self.folder = folder
        self.pid = pid

    def execute(self, sonde, *command, env=None):
        """Runs a command as root on the cluster's front host, in the test's folder."""
        entry = ["nsenter", "-t", self.pid, "-n", "-u", "-m", "-i", "-p", f"--wdns={sonde.cwd}"]
        return sonde.execute(*entry, *command, user=0, group=0, env=env)


@contextlib.contextmanager
def start(folder, recipe, programs):
    namespaces = ["unshare", "-n", "-u", "-i", "-p", "--mount-proc", "--kill-child"]
    if os.geteuid() != 0:
        pytest.skip("making a cluster's namespaces needs root")
    for program in ("ip", *programs):
        if not shutil.which(program, path=ROOT_PATH):
            pytest.skip(f"{program} is not installed: `make test-clients` installs it")
    probe = subprocess.run([*namespaces, "-T", "true"], capture_output=True, text=True)
    if probe.returncode:
        pytest.skip(f"namespaces cannot be made here: {probe.stderr}")
    folder.mkdir()
    script = f"exec 3>&1 >log 2>&1\nip link set lo up\n{recipe}\necho ready >&3\nread end"
    with subprocess.Popen([*namespaces, "sh", "-ec", script], cwd=folder, env={"PATH": ROOT_PATH},
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n", (folder / "log").read_text()
        with open(f"/proc/{process.pid}/task/{process.pid}/children") as children:
            first = int(children.read())
        yield Cluster(folder, first)
