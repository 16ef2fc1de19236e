"""Runs command lines of Intel's tools as their users type them, after `eval "$(sonde env)"`."""

import contextlib
import os
import re
import shlex
import signal

INTRODUCTION = "is not affiliated with Intel"
# Lets `mpirun -np 4` start on fewer CPUs, as typed.
ENVIRONMENT = {"OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_mpi_yield_when_idle": "1",
               "OMPI_MCA_hwloc_base_binding_policy": "none", "OMPI_MCA_btl": "self,vader",
               "OMPI_MCA_pml": "ob1", "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe"}


def start(sonde, line, env=None):
    """Starts `line` in bash, as the ordinary user, whose home is `sonde.cwd`."""
    script = f'eval "$({shlex.quote(str(sonde.binary))} env)"\n{line}'
    return sonde.start("bash", "-c", script, env={**ENVIRONMENT, **(env or {})})


def run(sonde, line, check=True, env=None):
    return sonde.finish(start(sonde, line, env), check)


@contextlib.contextmanager
def serving(sonde, line, env=None):
    """Runs a line that starts a server, and gives its address, with the token."""
    process = start(sonde, f"exec {line}", env)
    try:
        found = next(filter(None, (re.search(r"https://\S+token=\w+", text)
                                   for text in process.stdout)), None)
        assert found, process.stderr.read()
        yield found[0]
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGTERM)
    assert INTRODUCTION in sonde.finish(process).stderr
