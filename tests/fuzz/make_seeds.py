"""Writes the seeds anew, for when a format has changed. Needs the build and packages of `make
test`. Usage: make_seeds.py [TARGET...]"""

import gzip
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import ring_seeds

ROOT = Path(__file__).resolve().parents[2]
SONDE = ROOT / "build/bin/sonde"
MARK = b"\n--8<--\n"
SMALL = ("-Wl,-z,noseparate-code,-z,norelro",)
LIBRARY = ("-shared", "-fPIC", "-nostdlib", "-s", *SMALL)


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def build(*flags, compiler="gcc", source="fuzz_subject.c"):
    run(compiler, "-O2", f"-I{ROOT}/include", f"-ffile-prefix-map={os.getcwd()}=.", source,
        "-o", "subject", *flags)
    return Path("subject").read_bytes()


def journal():
    mpirun = ("mpirun.mpich", "-n", "2")
    for analysis, flags, launcher in [
            ("hotspots", ("-g", "-gdwarf-4", *SMALL), ()),
            ("survey", ("-g1", "-O3", *SMALL), ()),
            ("calls", ("-fpatchable-function-entry=5", *SMALL), ()),
            ("threading", ("-DWITH_THREADS", "-fopenmp"), ()),
            ("memory-consumption", (), ()), ("memory-access", (), ()), ("io", (), ()),
            ("trace", ("-DWITH_MPI",), mpirun),
            ("performance-snapshot", ("-DWITH_THREADS", "-fopenmp"), ())]:
        build(*flags, compiler="mpicc.mpich" if launcher else "gcc")
        run(*launcher, SONDE, "collect", analysis, "-r", analysis, "--", "./subject")
        yield analysis, run(ROOT / "build/tools/unpack_journals", analysis)
    Path("folded").write_text("main;solve 1000\n")
    run(SONDE, "import", "folded", "-r", "packed")
    yield "packed", Path("packed/journal-0").read_bytes()


def unwind():
    yield "eh-frame", build(*LIBRARY, "-fno-omit-frame-pointer")
    yield "no-table", build(*LIBRARY, "-Wl,--no-eh-frame-hdr")
    yield "no-data", build(*LIBRARY, "-O0", "-fno-asynchronous-unwind-tables")
    yield "debug-frame", build("-shared", "-nostdlib", *SMALL, "-g1",
                               "-fno-asynchronous-unwind-tables")
    yield "32-bit", build(*LIBRARY, "-m32")
    Path("throws.cpp").write_text("""void use(char *); struct Guard { ~Guard(); };
        void f(int n) { Guard g; alignas(64) char a[64], b[n];
                        try { use(a); use(b); } catch (int) { use(0); } }""")
    yield "handlers", build(*LIBRARY, compiler="g++", source="throws.cpp")


def gmon():
    for name, flags in [("64-bit", ()), ("32-bit", ("-m32",))]:
        program = build("-pg", *SMALL, *flags)
        run("./subject")
        yield name, Path("gmon.out").read_bytes() + MARK + program


def perf_data():
    build("-fno-omit-frame-pointer")
    host = socket.gethostname().encode() + b"\0"
    for name, options in [("chains", ("-g", "-o", "perf.data")),
                          ("copies", ("--call-graph", "dwarf,64", "-o", "perf.data")),
                          ("compressed", ("-z", "-o", "perf.data")),
                          ("pipe", ("--sample-cpu", "-e", "page-faults:u", "-o", "-"))]:
        piped = run("perf", "record", "-qN", "--no-bpf-event", "-e", "cpu-clock:u", "-c", "2000000",
                    "--user-callchains", *options, "--", "sh", "-c", "./subject >/dev/null")
        content = piped or Path("perf.data").read_bytes()
        # Large libraries of the system would be read at every run.
        yield name, content.replace(b"/usr/", b"/not/").replace(host, b"h" * len(host[1:]) + b"\0")


def folded():
    text = "# made up\nmain;solve 120\nmain; operator new(unsigned long) ;[unknown] 1.5e3\r\n 7\n"
    yield "plain", text.encode()
    yield "utf-16", text.encode("utf-16")
    yield "numbers", "\ufeffa;b;a;b 1,234.5\n[incomplete];ü 12_000\nc\t0\nd 5000000\n".encode()


def records():
    Path("loops.c").write_text("""static void g(float *a) { for (int i = 0; i < 8; i++) a[i]++; }
        void f(float *a, int n) { g(a); for (int i = 1; i < n; i++) a[i] += a[i - 1]; }""")
    build("-c", "-O3", "-fopt-info-vec-all-internals=text", source="loops.c")
    yield "gcc-text", Path("text").read_bytes()
    build("-c", "-O3", "-fsave-optimization-record", source="loops.c")
    text = gzip.decompress(next(Path().glob("*.opt-record.json.gz")).read_bytes())
    yield "gcc-json", thin_out(text)
    yield "gcc-gzip", gzip.compress(thin_out(text), mtime=0)
    build("-c", "-O3", "-g", "-fsave-optimization-record",
          "-foptimization-record-passes=loop-vectorize|inline", compiler="clang", source="loops.c")
    yield "clang", Path("subject.opt.yaml").read_bytes()


def thin_out(record):
    """Keeps what a record of gcc says about the vectorizer, and the ends of its long lists."""
    def thin(remark):
        children = remark.get("children", [])
        kept = children if len(children) < 8 else children[:2] + children[-5:]
        remark.pop("impl_location", None)
        return {**remark, "children": [thin(child) for child in kept]} if children else remark

    head, _, remarks = json.loads(record)
    chosen = [thin(remark) for remark in remarks
              if "vect" in remark["impl_location"]["file"]]
    return json.dumps([head, [], chosen[:8]]).encode()


def query():
    filters = "filter=within=main filter=module!=libc.so.6 filter=thread!=7 time-filter=0.001:9"
    for number, words in enumerate([
            f"hotspots report report=hotspots group-by=function,source-line limit=5 {filters}",
            "hotspots report report=assembly source-object=function=solve offset=2",
            "hotspots text report=top-down inline-mode=off width=61 filter=function=solve",
            "hotspots csv report=hotspots group-by=address sort-asc=function csv-delimiter=tab",
            "hotspots tree direction=bottom-up path=1 sort=self search=sol expand=hot",
            "hotspots calls function=1", "hotspots compare baseline=survey report=hotspots",
            "hotspots compare-flame baseline=calls", "hotspots catalog",
            "survey flame path=1,2 loop-mode=loop-and-function search=a",
            "survey loop loop=1", "survey roofline",
            "survey text report=survey width=83 filter=within-loop=1",
            "calls text report=gprof-cc gprof-style=1", "calls json report=calls",
            "threading timeline from=0 to=0.5 bins=40 offset=0 limit=3 filter=task=step",
            "threading text report=waits group-by=holder,thread filter=frame=1 width=120",
            "threading report report=hotspots measure=wait group-by=task-path,region,cpuid",
            "threading text report=timeline width=82", "threading summary",
            "trace matrix sender=0 receiver=0 span=2", "trace balance sort=mpi order=falling",
            "trace ranks from=0 to=9 bins=10", "trace message-lines from=0 to=9 limit=2",
            "trace csv report=mpi-functions filter=rank=0-1 filter=host=host",
            "trace text report=mpi-waits", "memory-consumption footprint bins=8",
            "memory-consumption flame measure=allocated", "io json report=io group-by=file",
            "performance-snapshot text width=80"]):
        yield f"{number:02}", words.replace(" ", "\n").encode()


def main(names):
    makers = [journal, unwind, gmon, perf_data, folded, records, ring_seeds.ring, query]
    for maker in makers:
        if names and maker.__name__ not in names:
            continue
        folder = ROOT / "tests/fuzz/inputs" / maker.__name__
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix="seeds-") as scratch:
            os.chdir(scratch)
            shutil.copy(ROOT / "tests/programs/fuzz_subject.c", ".")
            for name, content in maker():
                (folder / f"seed-{name}").write_bytes(content)


if __name__ == "__main__":
    main(sys.argv[1:])
