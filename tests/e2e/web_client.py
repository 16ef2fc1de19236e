"""Starts `sonde serve` as the ordinary user, and talks to it as the page does."""

import contextlib
import http.client
import json
import os
import re
import select
import signal
import ssl
import urllib.parse

import harness

PASSPHRASE = "correct horse battery"
INVITATION = re.compile(r"(https://\S+)\?one-time-token=([0-9a-f]{32})\n")


class Response:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.body = response.read()

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def error(self):
        return self.json["error"]


def unverified_context():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


class Client:
    """One browser: it keeps its cookie."""

    def __init__(self, port):
        self.port = port
        self.cookie = None

    def connect(self):
        return http.client.HTTPSConnection("127.0.0.1", self.port, timeout=harness.TIMEOUT_S,
                                           context=unverified_context())

    def request(self, method, target, body=None, headers=None):
        cookie = {"Cookie": self.cookie} if self.cookie else {}
        with contextlib.closing(self.connect()) as connection:
            connection.request(method, target, body, {**cookie, **(headers or {})})
            response = Response(connection.getresponse())
        if "Set-Cookie" in response.headers:
            self.cookie = response.headers["Set-Cookie"].split(";")[0]
        return response

    def get(self, route, parameters=None, headers=None):
        """`parameters` is a dict, in which a list stands for a repeated name."""
        query = urllib.parse.urlencode(parameters or {}, doseq=True)
        return self.request("GET", f"/api/{route}?{query}", headers=headers)

    def post(self, route, body=None, headers=None):
        return self.request("POST", f"/api/{route}", json.dumps(body or {}),
                            {"Content-Type": "application/json", **(headers or {})})


def read_invitation(stream):
    """Reads up to the next address with a token, and returns the text."""
    text = ""
    while not INVITATION.search(text):
        ready, _, _ = select.select([stream], [], [], harness.TIMEOUT_S)
        piece = os.read(stream.fileno(), 4096) if ready else b""
        if not piece:
            break
        text += piece.decode()
    return text


def heed_hangup():
    """The tests may run under nohup, whose choice the server respects."""
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


class Server:
    """A context manager. On leaving it, the server must stop cleanly, which under ASan means with
    no leak; `stderr` then holds what it said."""

    def __init__(self, sonde, *options, env=None):
        self.sonde = sonde
        self.process = sonde.start(sonde.binary, "serve", *options, env=env, preexec_fn=heed_hangup)
        self.stderr = None
        self.banner = read_invitation(self.process.stdout)
        if not INVITATION.search(self.banner):
            self.stop()
            raise AssertionError(f"the server printed no address:\n{self.banner}{self.stderr}")
        self.url, self.token = INVITATION.search(self.banner).groups()
        self.port = int(re.search(r"ssh -L (\d+):", self.banner)[1])

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()

    def client(self):
        return Client(self.port)

    def login(self):
        """Spends the token, sets the passphrase if there is none, and returns the client."""
        client = self.client()
        session = client.post("login", {"token": self.token}).json
        if session["step"] == "new-passphrase":
            session = client.post("passphrase", {"passphrase": PASSPHRASE}).json
        assert session["step"] == "done"
        return client

    def wait(self):
        if self.stderr is None:
            self.stderr = self.sonde.finish(self.process).stderr

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        self.wait()
