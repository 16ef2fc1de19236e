"""An ordinary user clones Sonde, installs it and makes both packages. Then the clone is deleted."""

import os
import re
import subprocess
from pathlib import Path

import pytest

import compat
import harness
from mpi_jobs import OPEN_MPI
from web_client import Server

pytestmark = pytest.mark.real_program

BUILD_TIMEOUT_S = 1200
MELT = ("lmp", "-log", "none", "-in", "/usr/share/lammps/examples/melt/in.melt")
# What the bundling of the page needs, so that npm fetches nothing.
NPM_PARTS = (".sonde-lock.json", ".bin", "esbuild", "@esbuild", "preact")


def publish_working_tree(origin):
    """Makes a repository of the files as they are, committed or not."""
    git = ["git", f"--git-dir={origin}", f"--work-tree={harness.REPOSITORY}",
           "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["git", "init", "-q", "--bare", origin], [*git, "add", "-A"],
                    [*git, "commit", "-qm", "Working tree"]):
        subprocess.run(command, check=True, cwd=harness.REPOSITORY,
                       env={"PATH": harness.SYSTEM_PATH})
    return origin


def give_tree_to_user(folder):
    for path in [folder, *folder.rglob("*")]:
        if not path.is_symlink():
            harness.give_to_user(path)


@pytest.fixture(scope="module")
def home(module_sonde):
    """A folder with the three installations, and the two packages."""
    user, home = module_sonde, module_sonde.cwd
    give_tree_to_user(publish_working_tree(home / "origin.git"))
    user.execute("git", "clone", "-q", f"file://{home}/origin.git", "clone")
    modules = home / "clone/web/node_modules"
    modules.mkdir()
    subprocess.run(["cp", "-a", *NPM_PARTS, modules], check=True,
                   cwd=harness.REPOSITORY / "web/node_modules")
    give_tree_to_user(modules)
    # The build is quicker without optimization.
    user.execute("make", "-C", "clone", "install", "PREFIX=~/from source", "package",
                 env={"CMAKE_BUILD_TYPE": "None", "PATH": os.environ["PATH"]},
                 timeout=BUILD_TIMEOUT_S)
    user.execute("sh", "-ec", """
        mv clone/build/packages/*.deb sonde.deb
        mv clone/build/packages/*.tar.gz sonde.tar.gz
        rm -rf clone origin.git
        dpkg-deb --extract sonde.deb deb
        tar -xf sonde.tar.gz
        mv sonde-*-linux-* 'moved tarball'""")
    return home


@pytest.fixture(params=["deb/usr", "moved tarball", "from source"])
def installed(request, sonde, home):
    return harness.Sonde(home / request.param, sonde.cwd, sonde.perf_denial, sonde.perf_denier)


def test_it_profiles_lammps_and_serves_the_result(installed):
    script = Path(MELT[-1]).read_text()
    (installed.cwd / "in.melt").write_text(re.sub(r"(?m)^run\s.*", "run 750", script))
    run = installed.collect(*MELT[:-1], "in.melt", deny_perf=bool(installed.perf_denial),
                            env={**OPEN_MPI.env, "OMPI_MCA_ess_singleton_isolated": "1"})
    pair = "LAMMPS_NS::PairLJCut::compute"
    assert any(row["Function"].startswith(pair) for row in run.report("hotspots"))
    with Server(installed) as server:
        client = server.login()
        assert b"app.js" in client.request("GET", "/").body
        script = client.request("GET", "/app.js")
        assert script.status == 200 and b"api/" in script.body
        rows = client.get("report", {"result": run.directory.name, "report": "hotspots"})
        assert rows.status == 200 and pair.encode() in rows.body


def test_it_traces_an_mpi_job(installed):
    run = OPEN_MPI.collect(installed, 2, *MELT, analysis="trace",
                           deny_perf=bool(installed.perf_denial))
    installed.run("export", "otf2", "-r", run.directory, "-o", "archive")
    [anchor] = (installed.cwd / "archive").glob("*.otf2")
    events = installed.execute("otf2-print", anchor).stdout
    assert set(re.findall(r"^MPI_SEND +(\d+) ", events, re.M)) == {"0", "1"}


def test_it_has_the_stand_ins_and_the_manual(installed):
    prefix = installed.binary.parents[1]
    built = harness.BUILD_DIRECTORY / "lib/sonde/compat"
    assert sorted(os.listdir(prefix / "lib/sonde/compat")) == sorted(os.listdir(built))
    assert all(prefix in path.resolve(strict=True).parents
               for path in (prefix / "lib/sonde/compat").iterdir())
    done = compat.run(installed, "vtune -version")
    assert compat.INTRODUCTION in done.stdout + done.stderr
    page = installed.execute("man", "-M", prefix / "share/man", "sonde-collect").stdout
    assert "--result-dir" in page
    assert (prefix / "share/doc/sonde/docs/install.md").exists()


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def owners_of(libraries):
    """The Debian packages that hold libraries of these names."""
    patterns = [f"*/{os.uname().machine}-linux-gnu/{library}" for library in libraries]
    return {line.split(":")[0] for line in output_of("dpkg-query", "-S", *patterns).splitlines()
            if not line.startswith("diversion")}


def test_the_deb_depends_on_each_library_that_it_loads(home):
    field = output_of("dpkg-deb", "--field", home / "sonde.deb", "Depends")
    headers = output_of("objdump", "-p", home / "deb/usr/bin/sonde",
                        home / "deb/usr/lib/sonde/sonde-server")
    needed = re.findall(r"NEEDED +(\S+)", headers)
    [otf2] = (home / "moved tarball/lib/sonde/bundled").glob("libo*f*2.so.*")
    assert {entry.split()[0] for entry in field.split(",")} == \
        owners_of({*needed, "libpfm.so.4", otf2.name})
    assert "Inst sonde " in output_of("apt-get", "--simulate", "--reinstall", "install",
                                      home / "sonde.deb")
    contents = output_of("dpkg-deb", "--contents", home / "sonde.deb").splitlines()
    assert {line.split()[1] for line in contents} == {"root/root"}
    assert os.listdir(home / "deb/usr/bin") == ["sonde"]


@pytest.fixture
def tarball(sonde, home):
    return harness.Sonde(home / "moved tarball", sonde.cwd, sonde.perf_denial, sonde.perf_denier)


def test_the_tarball_takes_only_glibc_from_the_system(tarball, home):
    """This holds even where LD_LIBRARY_PATH has libraries of the same names."""
    prefix = home / "moved tarball"
    env = {"LD_DEBUG": "libs", "LD_LIBRARY_PATH": f"/usr/lib/{os.uname().machine}-linux-gnu"}
    run = OPEN_MPI.collect(tarball, 2, *MELT, analysis="trace", deny_perf=True)
    log = "".join(tarball.run(*words, env=env, check=False).stderr for words in (
        ("export", "otf2", "-r", run.directory, "-o", "archive"), ("serve", "missing"),
        ("collect", "hotspots", "-k", "event-config=NO_SUCH_EVENT", "--", "./missing")))
    loaded = {Path(os.path.normpath(path)) for path in re.findall(r"calling init: (.+)", log)}
    bundled = set((prefix / "lib/sonde/bundled").iterdir())
    assert bundled <= loaded
    assert owners_of(path.name for path in loaded - bundled) == {"libc6"}
    licences = {path.name for path in (prefix / "share/doc/sonde/licences").iterdir()}
    assert owners_of(path.name for path in bundled) | {"preact", "libyaml-dev"} <= licences


def test_the_program_meets_none_of_the_bundled_libraries(tarball):
    (tarball.cwd / "show.py").write_text(
        "import os, zlib; print(os.environ, open('/proc/self/maps').read())")
    script = 'eval "$("$0" env)"; sonde collect io -- /usr/bin/python3 show.py'
    seen = tarball.execute("sh", "-ec", script, tarball.binary).stdout
    assert "LD_PRELOAD" in seen and "libsonde-io.so" in seen and "/libz.so" in seen
    assert "bundled" not in seen
