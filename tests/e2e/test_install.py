"""What is installed beside the program: man pages, completion, the modulefile, and the files for
pkg-config and CMake. The installation is moved first, to a path with a space."""

import os
import re
import shlex
import subprocess

import pytest

import harness

MODULES = "/usr/share/modules/init/bash"

# As bash calls a completion: $2 is what follows the last space, = or colon.
BASH_COMPLETION = """
source "$1"
COMP_LINE=$2 COMP_POINT=${#2}
read -r _ _ function _ < <(complete -p sonde)
$function sonde "${2##*[ =:]}"
printf '%s\\n' "${COMPREPLY[@]}"
"""

# Types each line and a tab into a real zsh. The widget then prints what the line has become.
ZSH_COMPLETION = r"""
zmodload zsh/zpty
export FOLDER=$1 TERM=dumb
zpty shell zsh -fi
zpty -w shell 'fpath=($FOLDER $fpath); autoload compinit; compinit -uD; bindkey -e
show() { print -r -- "<<$BUFFER>""> "; BUFFER= }; zle -N show; bindkey "^T" show
zle-line-init() { echo RE""ADY }; zle -N zle-line-init'
zpty -r shell seen '*READY*'
for line in "${@:2}"; do
    zpty -wn shell "$line"$'\t\C-t'
    zpty -r shell seen '*>> *'
    print -r -- "${${seen##*<<}%%>>*}"
done
zpty -d shell
"""

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(Sonde 0.1 REQUIRED)
add_executable(user user.c)
target_link_libraries(user PRIVATE Sonde::headers)
file(COPY ${Sonde_FORTRAN_SOURCE} DESTINATION .)
add_custom_target(profile ALL
  Sonde::sonde collect hotspots --sampler timer -r result -- $<TARGET_FILE:user>)
"""
ANNOTATED = """
#include <sonde.h>
#include <sonde/auditor.h>
int main(void) { sonde_task_begin("installed task"); sonde_task_end(); }
"""


@pytest.fixture(scope="module")
def prefix(workspace):
    subprocess.run(["cmake", "--install", harness.BUILD_DIRECTORY, "--prefix", "/opt/sonde"],
                   env={**os.environ, "DESTDIR": str(workspace / "staged")}, check=True,
                   stdout=subprocess.DEVNULL)
    return (workspace / "staged/opt/sonde").rename(workspace / "moved away")


@pytest.fixture
def installed(sonde, prefix):
    return harness.Sonde(prefix, sonde.cwd, sonde.perf_denial, sonde.perf_denier)


@pytest.fixture(scope="module")
def helps(module_sonde):
    """The text of each action's help."""
    listed = re.findall(r"^  sonde (\w+)", module_sonde.run("help").stdout, re.M)
    assert {"collect", "report", "env"} <= set(listed)
    return {action: module_sonde.run("help", action).stdout for action in listed}


def options_in(text):
    return re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", text, re.M)


def test_the_man_pages_say_all_that_help_does(sonde, prefix, helps):
    def page(name):
        done = sonde.execute("man", "--warnings=w", name,
                             env={"PATH": f"{prefix}/bin:{harness.SYSTEM_PATH}"})
        assert done.stderr == ""
        return done.stdout

    def words(text):
        return set(re.findall(r"[-\w]*[a-z][-\w]*", text.lower()))

    overview = page("sonde")
    for action, text in helps.items():
        assert f"sonde-{action}(1)" in overview
        without_ranges = re.sub(r"\(from\s[^)]*\)", "", text)
        assert words(without_ranges) - words(page(f"sonde-{action}")) <= {"usage"}


@pytest.fixture
def complete(sonde, prefix):
    (sonde.cwd / "run one").mkdir()
    (sonde.cwd / "run.data").touch()
    script = prefix / "share/bash-completion/completions/sonde"

    def offered(line):
        done = sonde.execute("bash", "-c", BASH_COMPLETION, "bash", script, line)
        assert done.stderr == ""
        return sorted(filter(None, done.stdout.splitlines()))
    return offered


def test_bash_offers_each_action_and_its_options(complete, helps):
    assert complete("sonde ") == sorted(helps)
    for action, text in helps.items():
        assert complete(f"sonde {action} --") == sorted(options_in(text)) != []


def test_bash_completes_by_what_came_before(complete):
    expected = {
        "sonde collect hots": ["hotspots"],
        "sonde -collect hots": ["hotspots"],
        "sonde -r run report top-d": ["top-down"],
        "sonde report --limit 5 top-d": ["top-down"],
        "sonde report --limit ": [],
        "sonde report --format c": ["csv"],
        "sonde report --format=j": ["json"],
        "sonde report --group-by thread,mod": ["thread,module"],
        "sonde report --filter mod": ["module="],
        "sonde report -r ru": ["run one"],
        "sonde report -r run\\ o": ["run one"],
        "sonde report -o=ru": ["run one", "run.data"],
        "sonde import a ru": ["run one", "run.data"],
        "sonde collect hotspots -k sampling-i": ["sampling-interval="],
        "sonde collect hotspots -k sampling-mode=": ["hw", "sw"],
        "sonde collect hotspots -- ./solver --f": [],
        "sonde collect hotspots ./solver run.": ["run.data"],
        "sonde $(touch${IFS}ran) ": ["run one", "run.data"],
    }
    assert {line: complete(line) for line in expected} == expected
    assert "sha256sum" in complete("sonde collect hotspots -q sha25")


def test_zsh_completes_as_one_types(sonde, prefix):
    (sonde.cwd / "run one").mkdir()
    (sonde.cwd / "run.data").touch()
    expected = {
        "sonde coll": "sonde collect ",
        "sonde collect hots": "sonde collect hotspots ",
        "sonde report --csv": "sonde report --csv-delimiter ",
        "sonde report --format=j": "sonde report --format=json ",
        "sonde report --group-by thread,modu": "sonde report --group-by thread,module ",
        "sonde report -r ru": "sonde report -r run\\ one/",
        "sonde collect io -k sampling-i": "sonde collect io -k sampling-interval=",
        "sonde collect io -- sha256s": "sonde collect io -- sha256sum ",
        "sonde collect io cat run.": "sonde collect io cat run.data ",
    }
    done = sonde.execute("zsh", "-fc", ZSH_COMPLETION, "zsh", prefix / "share/zsh/site-functions",
                         *expected)
    assert [line.rstrip(" /") for line in done.stdout.splitlines()] == \
        [line.rstrip(" /") for line in expected.values()]


@pytest.mark.parametrize("is_linked", [False, True], ids=["in-place", "linked"])
def test_the_module_does_what_sonde_env_does(installed, prefix, is_linked):
    def after(commands):
        script = f'set -e; {commands}; echo "$PATH"; echo "$LD_LIBRARY_PATH"'
        return installed.execute("bash", "-c", script, env={"LD_LIBRARY_PATH": "/own"}).stdout

    folder = prefix / "share/modulefiles"
    if is_linked:
        (installed.cwd / "sonde").mkdir()
        [file] = (folder / "sonde").iterdir()
        (installed.cwd / "sonde" / file.name).symlink_to(file)
        folder = installed.cwd
    load = f"source {MODULES}; module use {shlex.quote(str(folder))}; module load sonde"
    assert after(load) == after(f'eval "$({shlex.quote(str(installed.binary))} env)"')
    assert after(f"{load}; module unload sonde") == f"{harness.SYSTEM_PATH}\n/own\n"


def tasks_in(sonde, result):
    return sonde.run("report", "tasks", "-r", result).stdout


def test_pkg_config_finds_the_headers(installed, prefix):
    def ask(*options):
        return installed.execute("pkg-config", *options, "sonde",
                                 env={"PKG_CONFIG_PATH": prefix / "share/pkgconfig"}).stdout

    assert f"sonde {ask('--modversion')}" == installed.run("version").stdout
    (installed.cwd / "user.c").write_text(ANNOTATED)
    installed.execute("gcc", "user.c", *shlex.split(ask("--cflags", "--libs")))
    run = installed.collect("./a.out", deny_perf=True)
    assert "installed task" in tasks_in(installed, run.directory)


def test_cmake_finds_the_headers_and_the_program(installed, prefix):
    (installed.cwd / "user.c").write_text(ANNOTATED)
    (installed.cwd / "CMakeLists.txt").write_text(CMAKE_PROJECT)
    installed.execute("cmake", "-S.", "-Bbuild", "-GNinja",
                      env={"PATH": f"{prefix}/bin:{harness.SYSTEM_PATH}"})
    installed.execute("ninja", "-C", "build")
    assert "installed task" in tasks_in(installed, "build/result")
    assert (installed.cwd / "build/sonde.f90").exists()


def test_the_manual_is_installed_with_the_pages_that_it_links(prefix):
    manual = prefix / "share/doc/sonde"
    links = re.findall(r"\]\((docs/[^)#]+|LICENSE)", (manual / "README.md").read_text())
    assert "docs/install.md" in links
    assert [link for link in links if not (manual / link).exists()] == []


def test_a_path_with_a_space_is_preloaded_through_a_link_that_only_the_user_can_change(
        installed, prefix):
    def preloaded_folder():
        run = installed.collect("sh", "-c", "printenv LD_PRELOAD", analysis="io", deny_perf=True)
        assert "ld.so" not in run.stderr
        [folder] = {os.path.dirname(path) for path in run.stdout.strip().split(":")}
        assert os.path.realpath(folder) == str(prefix / "lib/sonde")
        return folder

    links = installed.cwd / ".cache/sonde/links"
    assert os.path.dirname(preloaded_folder()) == str(links)
    links.chmod(0o777)
    elsewhere = preloaded_folder()
    os.unlink(elsewhere)
    assert elsewhere.startswith("/tmp/sonde-links-")
