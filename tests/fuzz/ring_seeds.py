"""Seeds for ring.c: what the runtime and each kind of wrapper would write, as src/wire has it."""

import re
from pathlib import Path
from struct import pack

SOURCE = Path(__file__).resolve().parents[2] / "src"
MARK = b"\n--8<--\n"
EVENT, STACK, APPEND, SCRIBBLE, CHANNEL, DRAIN, FLUSH = range(7)
IMAGE, THREAD, THREAD_END, NO_TICKS, MAPPING, UNLOAD, TICK, EXIT_TIME, STREAM = range(1, 10)
KINDS = re.findall(r"^    STREAM_(\w+)(?: = \w+)?,", (SOURCE / "wire/stream.h").read_text(), re.M)
ANALYSES = re.findall(r'^    {"([\w-]+)"', (SOURCE / "collect/analysis.c").read_text(), re.M)
REGISTER_COUNT = 17
PID = 1 << 30 | 1
ORIGIN_NS = 10**9
CODE, DATA, TABLE_BLOCK = 0x401000, 0x900000, 8


def step(kind, number, data=b""):
    return pack("<I", kind | number << 8) + data


def record(kind, body=b"", thread=0, delay_us=0):
    units = (24 + len(body)) // 64 + 1
    return step(EVENT, delay_us, pack("<QIIHH4x", 0, PID, PID + thread, kind, units) + body)


def registers():
    return pack(f"<{REGISTER_COUNT}Q", *[CODE + 16] * REGISTER_COUNT)


def tick(thread, delay_us):
    body = pack("<III16s4x", 10**6, 1000, 1, b"worker") + registers() + pack("<4Q", CODE, 8, 0, 0)
    return record(TICK, body + pack("<Q", CODE + 32), thread, delay_us)


def word(kind, slot, stamp):
    return pack("<Q", stamp << 15 | slot << 6 | KINDS.index(kind))


def text(kind, slot, content):
    return word(kind, slot, len(content)) + content + bytes(-len(content) % 8)


def mpi(*fields):
    content = pack(*fields)
    return ("MPI_RECORD", len(content) // 8, content)


def stream(thread, events):
    """Each event is a kind and its operands. Slot 1 has both a name and a call site."""
    words = text("NAME", 1, "tâche".encode()) + text("STACK_BYTES", 0, registers())
    for index, (kind, *operands) in enumerate([("SITE", CODE + 32, 16 << 32 | 1), *events]):
        words += word(kind, 1, ORIGIN_NS + 10**5 * (index + 1) + 5000 * thread)
        words += b"".join(each if isinstance(each, bytes) else pack("<Q", each)
                          for each in operands)
    return [record(STREAM, pack("<II", thread, 4 + thread), thread, 2), step(APPEND, thread, words)]


def program(analysis, first, second=(), table=b""):
    steps = [record(IMAGE, pack("<II16s", 0, 0, b"subject")),
             record(MAPPING, pack("<4Q?33x", CODE, CODE + 4096, 0, 1, True) + b"/subject\0"),
             record(THREAD, pack("<II16s", PID, PID, b"worker"), 1, 1),
             step(SCRIBBLE, TABLE_BLOCK << 16, table), *stream(0, first), *stream(1, second),
             tick(0, 250), tick(1, 450), step(FLUSH, 900), step(CHANNEL, 16, pack("<3Q", 1, 0, 0)),
             step(DRAIN, 200000), record(UNLOAD), record(EXIT_TIME, pack("<Q", 1000)),
             record(THREAD_END, bytes(24), 1), step(FLUSH, 1000)]
    return bytes([ANALYSES.index(analysis)]) + MARK.join(steps)


def mpi_event(kind, request=0):
    return mpi("<IIQQIIIHBB", 4, request, 5000, 64, 1, 0, 7, kind, kind, 0)


def ring():
    one = pack("<d", 1)
    yield "annotations", program(
        "hotspots",
        [("THREAD_NAME",), ("FRAME_BEGIN", 0), ("BEGIN",), ("MARK",), ("BEGIN_KEYED", 5), ("END",),
         ("PAUSE",), ("RESUME",), ("FRAME_END", 0), ("COUNTER_SET", one), ("COUNTER_ADD", one),
         ("CODE", CODE, 64), ("GAP",), ("EXIT",)], [("FRAME_BEGIN", 3), ("END_KEYED", 5)])
    yield "waits", program(
        "threading",
        [("HELD_LOCKS", TABLE_BLOCK), ("OBJECT_MADE", DATA, 0), ("WAIT_BEGIN", DATA, 0),
         ("WAIT_END", 0), ("WAIT_BEGIN", 3, 9), ("WAIT_END", 1), ("WAIT_BEGIN", DATA, 0)],
        [("BEGIN",), ("END",), ("RELEASE", DATA), ("WAIT_BEGIN", DATA + 8, 0)],
        pack("<3Q", 1, DATA + 8, CODE + 32))
    member = [("REGION_ENTER", 1, 2), ("WAIT_BEGIN", 0, 21), ("REGION_TASK", 1), ("REGION_TASK", 0),
              ("WAIT_END", 2), ("REGION_LEAVE",)]
    yield "regions", program(
        "threading", [("REGION_RUNTIME", CODE, CODE), ("REGION_OPEN", 1, CODE + 64), *member,
                      ("MARK",), ("REGION_CLOSE", 1)], [("BEGIN",), ("END",), *member])
    yield "mpi", program(
        "trace",
        [mpi("<4I", 0, 0, 2, 0), ("MPI_TABLE", TABLE_BLOCK), mpi("<4I3Q", 1, 1, 256, 1, 0, 0, 0),
         mpi("<IHH60I", 2, 1, 0, 0, 1, *[0] * 58), mpi("<IIQ", 3, 1, 9), mpi_event(1),
         ("MPI_AGAIN", 100), mpi_event(2, 1), mpi_event(3, 1), mpi_event(8), mpi("<IHH", 5, 1, 1)],
        table=pack("<Q3I4x2Q32xII3Q", ORIGIN_NS, 1, 0, 7, 0, 0, 256, 1, 3, 9000, 64))
    yield "calls", program(
        "calls", [("CALL_TABLE", TABLE_BLOCK), ("CALL_INDEX", 9, 1), ("CALL_ARC", 0)]
    ) + MARK + step(SCRIBBLE, (TABLE_BLOCK << 16) + 4096, pack("<5Q", 0, CODE + 8, CODE + 32, 0, 7))
    heap = [("HEAP_BLOCK", DATA, 1 << 17), ("HEAP_SAMPLE", 4096, 1 << 48 | 32), ("HEAP_FREE", DATA),
            ("HEAP_UNDO",), ("HEAP_MAP", 1 << 32, 1 << 16), ("HEAP_UNMAP", 1 << 32, 4096),
            ("HEAP_REMAP", 1 << 33, 8192), ("HEAP_HIDDEN",)]
    yield "heap", program("memory-consumption", heap)
    yield "data", program("memory-access", heap)
    yield "io", program(
        "io", [("IO_START", 1), ("IO_NAME", b"/data/input.txt\0"), ("IO_FILE", 2, 0),
               ("IO_CALL", 2 << 44 | 4096, 1 << 56 | 5000), ("IO_CALL", 1 << 44, 2 << 56 | 100)])
