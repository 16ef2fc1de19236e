"""Builds MPI programs, and launches them under Sonde as the ordinary user."""

import itertools
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from harness import Run

WRAPPERS = {".c": "mpicc", ".cpp": "mpicxx", ".f90": "mpif90"}
job_numbers = itertools.count(1)


@dataclass(frozen=True)
class Mpi:
    """One implementation. `name` is the suffix that Debian gives to its compilers."""

    name: str
    launcher: tuple
    env: dict = field(default_factory=dict)

    def __str__(self):
        return self.name

    def build(self, build, source, *flags, name=None):
        """Compiles C, C++ or Fortran from tests/programs. `build` is the fixture."""
        compiler = f"{WRAPPERS[Path(source).suffix]}.{self.name}"
        return build(source, *flags, compiler=compiler, name=name)

    def command(self, ranks, *command):
        return [*self.launcher, "-n", ranks, *command]

    def execute(self, sonde, ranks, *command, env=None, **options):
        """Runs any command as a job, to its end. A `:` in it starts another group of ranks."""
        return sonde.execute(*self.command(ranks, *command), env={**self.env, **(env or {})},
                             **options)

    def collect(self, sonde, ranks, program, *args, analysis="hotspots", options=(),
                deny_perf=False, **run_options):
        """`mpirun -n RANKS sonde collect ANALYSIS -- PROGRAM`, as a Run."""
        directory = sonde.cwd / f"job{next(job_numbers)}"
        process = self.execute(sonde, ranks, *sonde.command(deny_perf), "collect", analysis,
                               "-r", directory, *options, "--", program, *args, **run_options)
        return Run(sonde, directory, process, deny_perf)

    def collect_launcher(self, sonde, ranks, program, *args, env=None, **options):
        """`sonde collect ANALYSIS -- mpirun -n RANKS PROGRAM`, as a Run."""
        return sonde.collect(*self.command(ranks, program, *args),
                             env={**self.env, **(env or {})}, **options)


# Ranks outnumber cores, and talk through shared memory alone.
OPEN_MPI = Mpi("openmpi", ("mpirun.openmpi", "--oversubscribe", "--bind-to", "none"),
               {"OMPI_MCA_mpi_yield_when_idle": "1", "OMPI_MCA_pml": "ob1",
                "OMPI_MCA_btl": "self,vader", "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
                "OMPI_MCA_oob_tcp_if_include": "lo"})
MPICH = Mpi("mpich", ("mpirun.mpich", "-launcher", "fork", "-hosts", "127.0.0.1",
                      "-localhost", "127.0.0.1"), {"UCX_TLS": "self,posix"})
# The sanitizers' pass leaves out the second MPI's copy of a check.
EACH_MPI = (OPEN_MPI, pytest.param(MPICH, marks=pytest.mark.real_program))
