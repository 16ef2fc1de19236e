"""What gcc, gfortran and clang say of a program's loops while they compile it. The remarks come
through a pipe, so that Sonde has no record to find."""
import dataclasses
import functools
import re
import subprocess
from pathlib import Path

import harness

GCC_OPTIONS = ("-fopt-info-vec-all-internals",)
CLANG_OPTIONS = ("-fno-caret-diagnostics", "-Rpass=loop-vectorize", "-Rpass-missed=loop-vectorize",
                 "-Rpass-analysis=loop-vectorize")
REMARK = re.compile(r"(.+?):(\d+):\d+: (?:optimized|missed|remark): *(.*)")

# The compilers' words for each reason. Some words stand for several: gcc's "control flow" covers
# any second exit, and neither compiler tells a recurrence from a reduction that it does not know.
WORDS = (
    ("function calls|function is not vectorizable|clobbers memory|call.* cannot be vectorized",
     ("call",)),
    ("multiple nested loops", ("outer loop",)),
    ("control flow in loop", ("control flow", "early exit", "outer loop")),
    ("control flow cannot be|contains a switch|control flow is not understood", ("control flow",)),
    ("number of iterations cannot be computed|could not determine number of loop iterations",
     ("early exit",)),
    ("possible dependence between|unsafe dependent memory", ("dependence",)),
    ("possible alias involving", ("aliasing", "dependence")),
    ("cannot identify array bounds|cannot check memory dependencies|runtime check.* alias",
     ("aliasing",)),
    ("safe to reorder floating-point|relevant phi not supported|unsafe fp math",
     ("ordered reduction",)),
    ("unsupported use in stmt|could not be identified as reduction",
     ("dependence", "ordered reduction")),
    ("complicated access pattern|not suitable for (gather|scatter|strided)"
     "|single-element interleaving", ("stride",)),
    ("not beneficial|not profitable|not worthwhile", ("not profitable",)),
)


@dataclasses.dataclass
class Remark:
    """A line counts as vectorized if any copy of its loop was."""
    vectorized: bool = False
    reasons: tuple = ()  # what the compiler's words may mean; empty if they name no reason
    text: str = ""


@dataclasses.dataclass
class Compilation:
    program: Path
    remarks: dict  # by line. The compiler is silent on loops that its vectorizer never saw.
    functions: dict  # by name, the range of its lines; for C only

    def of_function(self, name):
        """The remarks within a function of a C program, from the top."""
        return [self.remarks[line] for line in self.functions[name] if line in self.remarks]

    def is_vectorized(self, name):
        return any(remark.vectorized for remark in self.of_function(name))


def first_reason(texts):
    for text in texts:
        for pattern, reasons in WORDS:
            if re.search(pattern, text):
                return Remark(False, reasons, text)
    return Remark(False, (), "; ".join(texts[:1]))


def parse_remarks(output, file_name):
    """Both compilers give their findings first, and then a verdict at the loop's own line."""
    remarks, findings = {}, []
    for line in output.splitlines():
        if line.startswith("Analyzing loop at"):
            findings = []
        match = REMARK.match(line)
        if not match:
            continue
        text = match[3]
        findings.append(text)
        vectorized = text.startswith(("loop vectorized", "vectorized loop"))
        if vectorized or text.startswith(("couldn't vectorize loop", "loop not vectorized [",
                                          "interleaved loop",
                                          "the cost-model indicates that vectorization")):
            if Path(match[1]).name == file_name:
                if vectorized:
                    remarks[int(match[2])] = Remark(True, (), text)
                else:
                    remarks.setdefault(int(match[2]), first_reason(findings))
            findings = []
    return remarks


def function_lines(source):
    """Relies on the layout that clang-format gives."""
    text = source.read_text()
    return {match[1]: range(text.count("\n", 0, match.start()) + 1,
                            text.count("\n", 0, match.end()) + 2)
            for match in re.finditer(r"^\w[\w *]*?(\w+)\([^;{]*\{\n.*?^\}", text, re.M | re.S)}


@functools.lru_cache(maxsize=None)
def compile_with_remarks(build, source, compiler, *flags):
    """`build` is the fixture, and `source` a file among its sources. Adds -g and -lm."""
    path = build.sources / source
    name = re.sub(r"\W+", "_", " ".join((path.stem, compiler, *flags)))
    options = CLANG_OPTIONS if "clang" in compiler else GCC_OPTIONS
    with harness.locked(build.output / name) as folder:
        program, remarks = folder / name, folder / "stderr"
        if not remarks.exists():
            process = subprocess.run([compiler, "-g", *flags, *options, path, "-o", program, "-lm"],
                                     cwd=folder, capture_output=True, text=True, errors="replace")
            assert process.returncode == 0, process.stderr[-2000:]
            program.chmod(0o755)
            remarks.write_text(process.stderr)
    return Compilation(program, parse_remarks(remarks.read_text(), path.name), function_lines(path))


@functools.lru_cache(maxsize=None)
def sample_everywhere(sonde, program):
    """A result with made-up samples in every function. The program does not run, and so may be
    for any CPU."""
    directory = sonde.cwd / f"everywhere{len(list(sonde.cwd.iterdir()))}"
    sonde.execute(sonde.tools / "name_addresses", directory, program, 8)
    return directory
