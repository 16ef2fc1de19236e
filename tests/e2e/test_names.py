"""Names, lines and source: whatever built the program, and whatever happens to its files."""

import os
import random
import re
import select
import shutil
import socket
import subprocess

import pytest

import harness

FINE = ("-k", "sampling-interval=0.25")
DEFERRED = (*FINE, "--finalization-mode", "deferred")
TWIN = "named_twin.c"


def tool(*command, **options):
    return subprocess.run(list(map(str, command)), check=True, text=True, capture_output=True,
                          **options).stdout


def own_copy(sonde, program, name="named"):
    return harness.give_to_user(shutil.copy2(program, sonde.cwd / name))


def shares(run, *options):
    """The functions that hold at least 5% of the user time: sorted (name, share) pairs."""
    rows = [row for row in run.report("hotspots", *options)
            if row["Function"] not in ("[unattributed]", "[kernel]")]
    total = sum(float(row["CPU Time"]) for row in rows)
    pairs = [(row["Function"], float(row["CPU Time"]) / total) for row in rows]
    return sorted(pair for pair in pairs if pair[1] >= 0.05)


def names(run, *options):
    return [name for name, _ in shares(run, *options)]


def summary_text(run):
    done = run.sonde.run("report", "summary", "-r", run.directory)
    return " ".join((done.stdout + done.stderr).split())


def hot_source_line(run, function):
    rows = run.report("source", "--source-object", f"function={function}")
    return max(rows, key=lambda row: float(row["CPU Time"] or 0))


def check_named(run):
    """The profile of named.c, with its inlined frames, lines and source."""
    found = shares(run)
    assert [name for name, _ in found] == ["helper", "twin", "twin"]
    seconds = run.truth["helper"] + run.truth["twin"]
    expected = run.truth["helper"] / seconds
    samples = seconds / (harness.TICK_S if run.perf_denied else 0.00025)
    assert found[0][1] == pytest.approx(expected, abs=harness.share_tolerance(expected, samples))
    assert any(stack[-3:] == ("main", "host", "helper") for stack in run.folded())
    assert any("the hot line of helper" in cell for cell in hot_source_line(run, "helper").values())


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-fuse-ld=bfd"), ("gcc", "-fuse-ld=gold"), ("gcc", "-fuse-ld=lld"),
    ("gcc", "-fuse-ld=mold"), ("gcc", "-static"), ("gcc", "-no-pie -fno-pie"), ("gcc", "-fno-plt"),
    ("gcc", "-flto"), ("gcc", "-m32"), ("gcc", "-gdwarf-2"), ("gcc", "-gdwarf-4"),
    ("gcc", "-gdwarf64"), ("gcc", "-gz=zlib"), ("gcc", "-gz=zlib-gnu"), ("gcc", "-m32 -gz"),
    ("gcc", "-Wl,--compress-debug-sections=zstd"), ("gcc", "-gsplit-dwarf"),
    ("gcc", "-gsplit-dwarf -gdwarf-4"), ("gcc", "-Wl,--build-id=none"),
    ("gcc", "-ffunction-sections -Wl,--gc-sections"),
    ("clang", "-gdwarf-5"), ("clang", "-gdwarf-4 -fuse-ld=lld"), ("clang", "-gsplit-dwarf"),
])
def test_every_toolchain_gives_the_same_profile(sonde, build, compiler, flags):
    run = sonde.collect(build("named.c", TWIN, *flags.split(), compiler=compiler), options=FINE)
    check_named(run)
    assert "debug information" not in run.stderr


def test_without_debug_information_there_are_functions_and_a_hint(sonde, build):
    run = sonde.collect(build("named.c", TWIN, "-g0"), options=FINE)
    assert names(run) == ["helper", "host", "twin", "twin"]
    assert re.search(r"named has no debug information.* -g", summary_text(run))


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cpp_names_are_qualified_and_overloads_stay_apart(sonde, build, compiler):
    run = sonde.collect(build("named.cpp", compiler=compiler), options=FINE)
    closure = {"g++": "shapes::sweep::{lambda}", "clang++": "shapes::sweep()::$_0"}[compiler]
    assert names(run) == ["shapes::(anonymous namespace)::Cell::update",
                          "shapes::Grid<float>::relax", "shapes::Grid<float>::relax",
                          f"{closure}::operator()"]
    assert {"shapes::Grid<float>::relax(int) const", "shapes::Grid<float>::relax(double) const"} \
        <= {row["Function (Full)"] for row in run.report("hotspots")}


@pytest.mark.parametrize("flags, expected", [
    ("-O2", ["physics::advance", "relax", "weather"]),
    ("-O0", ["physics::advance", "relax", "weather"]),
    ("-O0 -g0", ["MAIN__", "physics::advance", "relax_"]),
])
def test_fortran_procedures_have_their_source_names(sonde, build, flags, expected):
    assert names(sonde.collect(build("named.f90", *flags.split()), options=FINE)) == expected


def test_rust_has_paths_without_hashes_and_inlined_frames(sonde, build):
    run = sonde.collect(build("named.rs"), options=FINE)
    assert names(run, "--inline-mode", "off") == ["named::physics::Body::advance"]
    assert run.total("named::physics::helper") > 0.9 * run.total("named::main") > 0


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_clones_are_named_for_their_source_function(sonde, build, debug):
    program = build("clones.c", "-fopenmp", "-fipa-cp-clone", debug)
    symbols = tool("nm", program)
    for clone in ("specialized.constprop", "scalarized.*isra", "unlikely.cold", "parallel._omp_fn"):
        assert re.search(clone, symbols)
    run = sonde.collect(program, options=FINE)
    assert names(run) == ["parallel", "scalarized", "specialized", "unlikely"]
    rows = run.report("hotspots")
    assert [row["Function"] for row in rows].count("parallel") == 1
    addresses = {int(row["Address"], 16) for row in run.report(
        "assembly", "--source-object", "function=unlikely") if row["Address"]}
    pieces = re.findall(r"^(\w+) . unlikely(?:\.cold)?$", symbols, re.M)
    assert len(pieces) == 2 and {int(piece, 16) for piece in pieces} <= addresses


def test_a_stripped_library_has_bounds_and_no_borrowed_names(sonde, build):
    library = build(TWIN, "-shared", "-fPIC", "-Wl,-soname,libtwin.so", name="libtwin.so")
    address = int(re.search(r"^(\w+) t twin$", tool("nm", library), re.M)[1], 16)
    tool("strip", "-o", sonde.cwd / "libtwin.so", library)
    run = sonde.collect(build("named.c", library), options=FINE, env={"LD_LIBRARY_PATH": sonde.cwd})
    assert names(run) == [f"func@{address:#x}", "helper", "twin"]
    assert any(stack[-2:] == ("call_other_twin", f"func@{address:#x}") for stack in run.folded())


def split_debug_file(program, debug_file, link):
    debug_file.parent.mkdir(parents=True, exist_ok=True)
    tool("objcopy", "--only-keep-debug", "--compress-debug-sections", program, debug_file)
    tool("objcopy", "--strip-all", *([f"--add-gnu-debuglink={debug_file}"] * link), program)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("folder", [".", ".debug", "elsewhere"])
def test_debug_file_by_link(sonde, build, folder, build_id):
    program = own_copy(sonde, build("named.c", TWIN, f"-Wl,--build-id={build_id}"))
    split_debug_file(program, sonde.cwd / folder / "symbols.dbg", link=True)
    search = ("--search-dir", "elsewhere") if folder == "elsewhere" else ()
    check_named(sonde.collect(program, options=(*FINE, *search)))


def test_debug_file_by_build_id(sonde, build):
    program = own_copy(sonde, build("named.c", TWIN, "-Wl,--build-id=0xabcdef0123456789"))
    split_debug_file(program, sonde.cwd / "store/.build-id/ab/cdef0123456789.debug", link=False)
    check_named(sonde.collect(program, options=(*FINE, "--search-dir", "store")))


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_debug_file_of_another_build_is_not_used(sonde, build, build_id):
    flags = (TWIN, f"-Wl,--build-id={build_id}")
    program = own_copy(sonde, build("named.c", *flags))
    split_debug_file(program, sonde.cwd / "named.debug", link=True)
    shutil.copy(build("named.c", *flags, "-Dhelper=impostor"), sonde.cwd / "named.debug")
    found = names(sonde.collect(program, options=FINE))
    assert len(found) == 4 and all(name.startswith("func@0x") for name in found)


@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
def test_debug_information_shared_by_dwz(sonde, build, version):
    program = own_copy(sonde, build("named.c", TWIN, version))
    sibling = own_copy(sonde, build("named.c", TWIN, version, "-O1"), "sibling")
    tool("dwz", "-m", "common.debug", "-r", program, sibling, cwd=sonde.cwd)
    assert "helper" in tool("readelf", "--debug-dump=info", sonde.cwd / "common.debug")
    (sonde.cwd / "common.debug").chmod(0o644)
    check_named(sonde.collect(program, options=FINE))
    (sonde.cwd / "common.debug").unlink()
    assert names(sonde.collect(program, options=FINE), "--inline-mode", "off") == \
        ["helper", "host", "twin", "twin"]


def test_debuginfod_is_never_asked(sonde, build):
    with socket.create_server(("127.0.0.1", 0)) as server:
        urls = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}"}
        run = sonde.collect(build("named.c", TWIN, "-s"), options=FINE, env=urls)
        assert len(names(run)) == 4
        assert select.select([server], [], [], 0)[0] == []


def build_in_place(sonde, build):
    for name in ("named.c", TWIN, "truth.h"):
        shutil.copy(build.sources / name, sonde.cwd)
    sonde.execute("gcc", "-O2", "-g", "named.c", TWIN, "-o", "named")
    return sonde.cwd / "named"


def test_a_result_stands_alone(sonde, build):
    run = sonde.collect(build_in_place(sonde, build), options=FINE)
    views = [("hotspots",), ("source", "--source-object", "function=helper"),
             ("assembly", "--source-object", "function=host")]
    before = [run.report(*view) for view in views]
    for name in ("named", "named.c", TWIN):
        (sonde.cwd / name).unlink()
    run.directory = run.directory.rename(sonde.cwd / "moved")
    assert [run.report(*view) for view in views] == before
    check_named(run)


@pytest.mark.parametrize("change", ["deleted", "moved", "rebuilt"])
def test_binary_that_changes_during_the_run(sonde, build, deny_perf, change):
    program = own_copy(sonde, build("named.c", TWIN))
    impostor = own_copy(sonde, build("named.c", TWIN, "-Dhelper=impostor"), "impostor")
    process = sonde.start(*sonde.command(deny_perf), "collect", "hotspots", "-r", "run", *FINE,
                          program, "go", 160 * harness.TICK_S if deny_perf else 0.12)
    assert process.stdout.readline() == "waiting\n"
    {"deleted": program.unlink, "moved": lambda: program.rename(sonde.cwd / "away"),
     "rebuilt": lambda: impostor.rename(program)}[change]()
    (sonde.cwd / "go").touch()
    check_named(harness.Run(sonde, sonde.cwd / "run", sonde.finish(process), deny_perf))


@pytest.mark.parametrize("build_id", ["sha1", "none"])
@pytest.mark.parametrize("change, saying", [
    ("deleted", "was not found"), ("rebuilt", "has changed"), ("garbled", "cannot be read")])
def test_binary_that_changes_before_finalizing(sonde, build, change, saying, build_id):
    flags = (TWIN, f"-Wl,--build-id={build_id}")
    program = own_copy(sonde, build("named.c", *flags))
    run = sonde.collect(program, options=DEFERRED)
    (sonde.cwd / "kept").mkdir()
    program.rename(sonde.cwd / "kept" / "named")
    if change == "rebuilt":
        shutil.copy(build("named.c", *flags, "-Dhelper=impostor"), program)
    elif change == "garbled":
        program.write_text("no program")
    assert names(run) == ["[unknown in named]"]
    assert re.search(f"named {saying}.*--search-dir", summary_text(run))
    sonde.run("finalize", "-r", run.directory, "--search-dir", "kept")
    check_named(run)


def test_source_that_moved_or_changed(sonde, build):
    program = build_in_place(sonde, build)
    (sonde.cwd / "kept").mkdir()
    source = (sonde.cwd / "named.c").rename(sonde.cwd / "kept" / "named.c")
    os.mkfifo(sonde.cwd / "named.c")
    run = sonde.collect(program, options=FINE)

    def source_view():
        done = sonde.run("report", "source", "-r", run.directory, "--source-object",
                         "function=helper", check=False)
        return " ".join((done.stdout + done.stderr).split())

    assert "--source-search-dir" in source_view()
    os.utime(source, (program.stat().st_mtime + 5,) * 2)
    sonde.run("finalize", "-r", run.directory, "--source-search-dir", "kept")
    assert "newer than the binary" in source_view()
    check_named(run)


def test_files_of_another_mount_namespace(sonde, build):
    enter = ("unshare", "--user", "--map-root-user", "--mount")
    if sonde.execute(*enter, "true", check=False).returncode:
        pytest.skip("the kernel gives an ordinary user no mount namespace")
    original = own_copy(sonde, build("named.c", TWIN), "original")
    split_debug_file(original, sonde.cwd / "named.debug", link=True)
    (sonde.cwd / "inside").mkdir()
    shutil.copy(build("named.c", TWIN, "-Dhelper=impostor"), sonde.cwd / "inside" / "named")
    script = ("mount -t tmpfs none inside && cp original inside/named && mv named.debug inside "
              "&& exec inside/named")
    run = sonde.collect(*enter, "sh", "-c", script, options=FINE)
    assert names(run, "--filter", "module=named") == ["helper", "twin", "twin"]


def name_addresses(sonde, program, step, **options):
    """Maps addresses to their frames, innermost first: (function, file, line)."""
    done = sonde.execute(sonde.tools / "name_addresses", "names@@@", program, step, **options)
    rows = [line.split("\t") for line in done.stdout.split("\n") if line]
    return done, {row[0]: list(zip(row[1::3], row[2::3], row[3::3])) for row in rows}


@pytest.mark.parametrize("flags", [
    "-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold", "-Wl,-z,now",
    "-fuse-ld=mold -Wl,-z,now", "-fcf-protection -Wl,-z,ibtplt", "-m32", "-m32 -no-pie -fno-pie",
    "-m32 -fuse-ld=lld", "-s"])
def test_calls_through_the_plt_lead_to_their_stubs(sonde, build, flags):
    program = build("named.c", TWIN, *flags.split())
    calls = re.findall(r"call +(\w+) <(\w+)[@$]plt(?:got)?>", tool("objdump", "-d", program))
    assert {"puts", "usleep"} <= {callee for _, callee in calls}
    _, frames = name_addresses(sonde, program, 1)
    for address, callee in calls:
        assert frames[address][0][0] == f"{callee}@plt"


@pytest.mark.parametrize("compiler, flags", [("g++", "-gdwarf-5"), ("g++", "-gdwarf-4"),
                                             ("clang++", "-gdwarf-4")])
def test_lines_and_inlined_calls_agree_with_addr2line(sonde, build, compiler, flags):
    program = build("containers.cpp", flags, compiler=compiler)
    _, frames = name_addresses(sonde, program, 3)
    ours = {address: [(os.path.basename(path), line) for _, path, line in chain]
            for address, chain in frames.items() if chain[0][2] != "0"}
    assert sum(len(chain) > 3 for chain in ours.values()) > 100
    answers = tool("addr2line", "-a", "-i", "-s", "-e", program, input="\n".join(ours))
    theirs = {f"{int(block.split()[0], 16):x}": re.findall(r"^(\S+):(\d+)", block, re.M)
              for block in re.split(r"^0x", answers.replace(":?", ":0"), flags=re.M)[1:]}
    assert {address: [line for _, line in chain] for address, chain in ours.items()} == \
        {address: [line for _, line in chain] for address, chain in theirs.items()}
    assert all(chain[1:] == theirs[address][1:] for address, chain in ours.items())


def stored_sections(program):
    table = re.findall(r"\] (\.\S+) +\w+ +\w+ (\w+) (\w+)", tool("readelf", "-SW", program))
    return {name: (int(offset, 16), int(size, 16)) for name, offset, size in table}


@pytest.mark.parametrize("compiler, flags", [("g++", "-g"), ("g++", "-gz"), ("clang++", "-g")])
def test_corrupt_files_neither_crash_nor_hang(sonde, build, compiler, flags):
    program = build("containers.cpp", flags, compiler=compiler)
    intact = program.read_bytes()
    regions = [region for name, region in stored_sections(program).items()
               if re.search("debug_(?!loc)|sym|str|rela|plt|eh_frame", name)]
    regions.append((len(intact) - 2048, 2048))
    generator = random.Random(1)
    named = 0
    for attempt in range(3 * len(regions)):
        offset, size = regions[attempt % len(regions)]
        data = bytearray(intact)
        for _ in range(generator.choice((1, 8, 64))):
            data[offset + generator.randrange(size)] = generator.choice((0, 1, 0x7f, 0x80, 0xff))
        (sonde.cwd / "corrupt").write_bytes(data[:generator.choice((None, None, None, offset + 9))])
        done, frames = name_addresses(sonde, sonde.cwd / "corrupt", 16, check=False, timeout=20)
        assert done.returncode in (0, 1), f"attempt {attempt}: {done.stderr}"
        named += any(chain[-1][0] == "main" for chain in frames.values() if chain)
    assert named > len(regions)


def test_corrupt_debug_information_leaves_the_symbols_and_a_note(sonde, build):
    program = own_copy(sonde, build("named.c", TWIN))
    offset, size = stored_sections(program)[".debug_info"]
    with program.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * size)
    run = sonde.collect(program, options=FINE)
    assert names(run) == ["helper", "host", "twin", "twin"]
    assert re.search("named has .*debug information.* -g", summary_text(run))
