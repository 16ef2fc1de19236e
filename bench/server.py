"""The server's answers, over HTTPS, on a generated result of ten million samples and 256 threads.

A step is the requests that the page sends at once, and lasts until the last answer is read."""

import http.client
import json
import re
import signal
import ssl
import subprocess
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from urllib.parse import urlencode

from bench.lab import TIMEOUT_S, CommandFailed, Lab
from bench.table import Row, against_limit, milliseconds, size

THREADS = 256
FIRST_VIEW_LIMIT_S = 1.0
SELECTION_LIMIT_S = 0.2
SIZE_LIMIT = 2e6
RESULT = "served"

Request = tuple[str, dict[str, str]]

TIMELINE: Request = ("timeline", {"bins": "1200", "limit": "64"})
VIEWS: dict[str, Request] = {
    "bottom-up": ("tree", {"direction": "bottom-up"}),
    "top-down": ("tree", {"direction": "top-down", "expand": "hot"}),
    "callers and callees": ("calls", {}),
    "flame graph": ("flame", {}),
    "table": ("report", {"report": "hotspots"}),
}


class Page:
    """A logged-in visitor of a new server, which has no result open yet."""

    def __init__(self, lab: Lab) -> None:
        self.lab = lab
        self.cookie = ""
        self.largest = 0
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self.tls.check_hostname = False
        self.tls.verify_mode = ssl.CERT_NONE

    def __enter__(self) -> "Page":
        self.server = self.lab.start(["sonde", "serve", "--reset-passphrase", "."])
        try:
            self.port, token = self._read_invitation(self.server)
            self._send("login", {"token": token})
            self._send("passphrase", {"passphrase": token})
        except BaseException:
            self.server.kill()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.server.send_signal(signal.SIGTERM)
        self.lab.finish(self.server)

    def _read_invitation(self, server: "subprocess.Popen[bytes]") -> tuple[int, str]:
        deadline = time.monotonic() + TIMEOUT_S
        while server.poll() is None and time.monotonic() < deadline:
            banner = (self.lab.folder / "stdout").read_text()
            if found := re.search(r":(\d+)/\?one-time-token=(\w+)\n", banner):
                return int(found[1]), found[2]
            time.sleep(0.01)
        raise CommandFailed(f"no server started:\n{(self.lab.folder / 'stderr').read_text()}")

    def _send(self, target: str, body: dict[str, str] | None = None) -> bytes:
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self.tls,
                                                 timeout=TIMEOUT_S)
        connection.request("POST" if body else "GET", f"/api/{target}",
                           json.dumps(body) if body else None,
                           {"Cookie": self.cookie, "Content-Type": "application/json"})
        response = connection.getresponse()
        answer = response.read()
        connection.close()
        if response.status != 200:
            raise CommandFailed(f"api/{target} gave status {response.status}: {answer!r}")
        self.cookie = response.headers.get("Set-Cookie", self.cookie).split(";")[0]
        return answer

    def step(self, requests: Sequence[Request], selection: dict[str, str]) -> float:
        """Returns the seconds that it took."""
        targets = [f"{route}?{urlencode({'result': RESULT, **parameters, **selection})}"
                   for route, parameters in requests]
        begin_s = time.monotonic()
        with ThreadPoolExecutor(len(targets)) as pool:
            self.largest = max(self.largest, *map(len, pool.map(self._send, targets)))
        return time.monotonic() - begin_s


def run(lab: Lab) -> Iterator[Row]:
    samples = 1_000_000 if lab.quick else 10_000_000
    lab.run(["generate_result", RESULT, str(samples), str(THREADS)])
    elapsed_s = json.loads(lab.run(["sonde", "report", "summary", "-r", RESULT,
                                    "--format", "json"]))["elapsed_s"]
    first_s = []
    for _ in range(lab.rounds(3)):
        with Page(lab) as page:
            first_s.append(page.step([("catalog", {}), ("summary", {})], {}) +
                           page.step([VIEWS["bottom-up"], TIMELINE], {}))
    yield against_limit(f"Server: summary, then bottom-up and timeline, of {samples:,} samples "
                        f"and {THREADS} threads", milliseconds, median(first_s), FIRST_VIEW_LIMIT_S)

    # Every selection is new, and the ranges cover most of the run.
    turns = range(1, lab.rounds(9) + 1)
    with Page(lab) as page:
        page.step([VIEWS["bottom-up"], TIMELINE], {})
        for index, (name, view) in enumerate(VIEWS.items()):
            numbers = [index * len(turns) + turn for turn in turns]
            selections = {
                "a time range": [{"time-filter": f"{elapsed_s * n / 500}:"} for n in numbers],
                "a thread": [{"filter": f"thread=#{n}"} for n in numbers],
            }
            for kind, choices in selections.items():
                times_s = [page.step([view, TIMELINE], choice) for choice in choices]
                yield against_limit(f"Server: selecting {kind}, {name} and timeline", milliseconds,
                                    median(times_s), SELECTION_LIMIT_S)
        zooms_s = [page.step([TIMELINE], {"from": str(elapsed_s * turn / 100)}) for turn in turns]
        yield against_limit("Server: zooming the timeline", milliseconds, median(zooms_s),
                            SELECTION_LIMIT_S)
        page.step([("tree", {"direction": "bottom-up", "limit": "1000000"}),
                   ("report", {"report": "top-down", "limit": "1000000"})], {})
        yield against_limit("Server: the largest answer, asking for all rows", size, page.largest,
                            SIZE_LIMIT)
