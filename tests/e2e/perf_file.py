"""Writes perf.data files with known content, for what an ordinary user's perf cannot record."""

import struct

KERNEL, USER = 1, 2
CONTEXT_KERNEL, CONTEXT_USER = 2**64 - 128, 2**64 - 512
CPU_CLOCK, CYCLES = (1, 0), (0, 0)
# The identifier, address, task, time, period and chain.
SAMPLE_TYPE = 1 << 16 | 1 | 2 | 4 | 1 << 8 | 1 << 5
HAS_TRAILERS, IS_FREQUENCY = 1 << 18, 1 << 10
HEADER_SIZE, ATTRIBUTES_SIZE = 104, 64


def padded(text):
    return text.encode() + bytes(8 - len(text.encode()) % 8)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


def trailed(kind, body, pid, time_ns, misc=0):
    return record(kind, body + struct.pack("<IIQQ", pid, pid, time_ns, 1), misc)


def sample(pid, time_ns, address, period=10**6, chain=(), mode=USER, event=1):
    return record(9, struct.pack(f"<QQIIQQQ{len(chain)}Q", event, address, pid, pid, time_ns,
                                 period, len(chain), *chain), mode)


def execution(pid, time_ns, name):
    return trailed(3, struct.pack("<II", pid, pid) + padded(name), pid, time_ns, 1 << 13)


def mapping(pid, time_ns, address, size, path):
    body = struct.pack("<IIQQQ", pid, pid, address, size, 0) + padded(str(path))
    return trailed(1, body, pid, time_ns, USER)


def ending(pid, time_ns):
    return trailed(4, struct.pack("<IIIIQ", pid, 1, pid, 1, time_ns), pid, time_ns)


def lost(count):
    return trailed(2, struct.pack("<QQ", 1, count), 0, 0)


def lost_samples(count):
    return trailed(13, struct.pack("<Q", count), 0, 0)


END_OF_ROUND = record(68)


def compressed(records, piece_size):
    """One Zstandard frame of a raw block, cut into records at every `piece_size` bytes."""
    content = b"".join(records)
    stream = b"\x28\xb5\x2f\xfd\x00\x58" + (len(content) << 3).to_bytes(3, "little") + content
    return [record(81, stream[at:at + piece_size]) for at in range(0, len(stream), piece_size)]


def attributes(event, frequency):
    flags = HAS_TRAILERS | (IS_FREQUENCY if frequency else 0)
    return struct.pack("<IIQQQQQ16x", event[0], ATTRIBUTES_SIZE, event[1], frequency or 10**6,
                       SAMPLE_TYPE, 0, flags)


def as_pipe(records, events=(CPU_CLOCK,), frequency=0):
    described = [record(64, attributes(event, frequency) + struct.pack("<Q", index + 1))
                 for index, event in enumerate(events)]
    return b"PERFILE2" + struct.pack("<Q", 16) + b"".join([*described, *records])


def as_file(records):
    """With the one event CPU_CLOCK, and a host's name after the records."""
    data = b"".join(records)
    entry = attributes(CPU_CLOCK, 0) + struct.pack("<QQ", HEADER_SIZE, 8)
    begin = HEADER_SIZE + 8 + len(entry)
    host = struct.pack("<I", 16) + padded("elsewhere")
    header = struct.pack("<8s9Q24x", b"PERFILE2", HEADER_SIZE, len(entry), HEADER_SIZE + 8,
                         len(entry), begin, len(data), 0, 0, 1 << 3)
    return (header + struct.pack("<Q", 1) + entry + data
            + struct.pack("<QQ", begin + len(data) + 16, len(host)) + host)
