"""Reads gprof's layout, and makes and changes gmon.out files."""

import random
import re
import struct
from collections import namedtuple

HEADER_SIZE = 20
SEPARATOR = "-" * 47 + "\n"

FlatRow = namedtuple("FlatRow", "name self calls self_per_call total_per_call")
Line = namedtuple("Line", "name self children called")
Entry = namedtuple("Entry", "primary above below")


def flat_lines(text):
    return re.search(r"call  name *\n(.*?)(?:^\f?\n|\Z)", text, re.S | re.M)[1].splitlines()


def flat_rows(text):
    """Without the two columns that depend on the other rows."""
    pattern = r" *\S+ +\S+ +(\S+) +(?:(\d+) +(\S+) +(\S+))?  (\S.*)"
    matches = (re.fullmatch(pattern, line) for line in flat_lines(text))
    return sorted(FlatRow(m[5], m[1], m[2] or "", m[3] or "", m[4] or "") for m in matches)


def parse_line(line):
    if line.strip() == "<spontaneous>":
        return Line("<spontaneous>", "", "", "")
    pattern = r"(?:\[\d+\] +\S+)? +(?:(\d+\.\d\d) +(\d+\.\d\d))? +([\d/+]*) +(\S.*) [\[(]\d+[])]"
    match = re.fullmatch(pattern, line)
    return Line(match[4], match[1] or "", match[2] or "", match[3])


def graph_entries(text):
    """Without indexes and order, in which the last bit of two equal times may decide."""
    body = re.search(r"called     name\n(.*?)^\f?\n", text, re.S | re.M)[1]
    entries = []
    for block in body.split(SEPARATOR)[:-1]:
        lines = block.splitlines()
        [at] = [index for index, line in enumerate(lines) if line.startswith("[")]
        lines = list(map(parse_line, lines))
        entries.append(Entry(lines[at], sorted(lines[:at]), sorted(lines[at + 1:])))
    return sorted(entries)


def entries_by_name(text):
    return {entry.primary.name: entry for entry in graph_entries(text)}


def bins_of(data, word_size=8):
    """The offset and the number of the first histogram's bins."""
    offset = HEADER_SIZE + 1 + 2 * word_size
    return offset + 24, struct.unpack_from("<I", data, offset)[0]


def with_bins(data, values, word_size=8):
    """`values` makes the bins from their number."""
    offset, count = bins_of(data, word_size)
    return data[:offset] + struct.pack(f"<{count}H", *values(count)) + data[offset + 2 * count:]


def with_full_bins(data, word_size=8):
    """Seeded samples everywhere, so that every boundary between two functions is tried."""
    generator = random.Random(1)
    return with_bins(data, lambda count: [generator.randrange(50) for _ in range(count)], word_size)
