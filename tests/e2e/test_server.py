"""`sonde serve`: starting and stopping, logging in, and each guard's refusal."""

import contextlib
import gzip
import hashlib
import http.client
import os
import re
import signal
import socket
import ssl
from pathlib import Path

import pytest

import harness
from web_client import INVITATION, PASSPHRASE, Response, Server, read_invitation

STATE = ".local/state/sonde"
GUARDED = [("GET", "results"), ("GET", "summary"), ("GET", "runs"), ("GET", "unknown"),
           ("POST", "runs"), ("POST", "passphrase"), ("POST", "logout"), ("POST", "exit")]


@pytest.fixture(scope="module")
def server(module_sonde):
    with Server(module_sonde) as running:
        yield running


@pytest.fixture(scope="module")
def owner(server):
    return server.login()


def call(client, method, route):
    return client.get(route) if method == "GET" else client.post(route)


def connect(server):
    return socket.create_connection(("127.0.0.1", server.port), harness.TIMEOUT_S)


def is_closed(connection):
    with contextlib.suppress(ConnectionResetError):
        return connection.recv(1) == b""
    return True


def plain_get(server, target, headers=None):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", server.port)) as connection:
        connection.request("GET", target, headers=headers or {})
        return Response(connection.getresponse())


def served_fingerprint(server):
    with contextlib.closing(server.client().connect()) as connection:
        connection.connect()
        return hashlib.sha256(connection.sock.getpeercert(True)).digest().hex(":").upper()


def listening_addresses(server):
    tables = [Path("/proc/net", name) for name in ("tcp", "tcp6")]
    rows = [line.split() for table in tables if table.exists()
            for line in table.read_text().splitlines()]
    return [row[1].split(":")[0] for row in rows
            if row[1].endswith(f":{server.port:04X}") and row[3] == "0A"]


def write_owned(path, text):
    path.write_text(text)
    return harness.give_to_user(path)


def test_only_the_server_loads_the_tls_libraries(sonde):
    needed = sonde.execute("readelf", "-d", sonde.binary).stdout
    assert "libc.so" in needed and not re.search("gnutls|microhttpd|sodium", needed)


def test_it_listens_on_loopback_and_prints_how_to_reach_it(server):
    assert listening_addresses(server) == ["0100007F"]
    assert server.url == f"https://127.0.0.1:{server.port}/"
    assert re.search(rf"ssh -L {server.port}:127.0.0.1:{server.port} \S*{socket.gethostname()}\n",
                     server.banner)
    assert served_fingerprint(server) in server.banner


def test_a_client_can_trust_the_self_signed_certificate(server, module_sonde):
    context = ssl.create_default_context(cafile=module_sonde.cwd / STATE / "certificate.pem")
    for name in ("localhost", "127.0.0.1"):
        with context.wrap_socket(connect(server), server_hostname=name) as connection:
            assert connection.version() in ("TLSv1.2", "TLSv1.3")


def test_the_first_visit_sets_a_passphrase_that_later_servers_know(sonde):
    with Server(sonde) as server:
        client = server.client()
        assert client.get("session").json == {"step": "token"}
        assert client.post("login", {"passphrase": PASSPHRASE}).status == 403
        assert client.post("login", {"token": "0" * 32}).status == 403
        assert client.post("login", {"token": server.token}).json["step"] == "new-passphrase"
        assert [client.get("results").status, client.post("exit").status] == [403, 403]
        assert "too short" in client.post("passphrase", {"passphrase": "ééééééé"}).error
        session = client.post("passphrase", {"passphrase": PASSPHRASE}).json
        assert (session["step"], session["data_directory"]) == ("done", str(sonde.cwd))
        assert client.post("passphrase", {"passphrase": "another passphrase"}).status == 403
        cookie = client.cookie
        assert client.post("logout").json == {"step": "passphrase"}
        client.cookie = cookie
        assert client.get("results").status == 401
        fingerprint = served_fingerprint(server)

    folder = sonde.cwd / STATE
    assert {path.name: path.stat().st_mode & 0o777 for path in [folder, *folder.iterdir()]} == \
        {"sonde": 0o700, "certificate.pem": 0o600, "passphrase": 0o600}
    assert (folder / "passphrase").read_text().startswith("$argon2id$")

    with Server(sonde) as server:
        assert served_fingerprint(server) == fingerprint
        client = server.client()
        wrong = client.post("login", {"passphrase": PASSPHRASE + "!"})
        assert wrong.status == 403 and "--reset-passphrase" in wrong.error
        assert client.post("login", {"passphrase": PASSPHRASE}).json["step"] == "done"

    with Server(sonde, "--reset-passphrase") as server:
        client = server.client()
        assert client.post("login", {"passphrase": PASSPHRASE}).status == 403
        assert client.post("login", {"token": server.token}).json["step"] == "new-passphrase"


def test_a_used_token_fails(server, owner):
    for token in (server.token, ""):
        response = server.client().post("login", {"token": token})
        assert response.status == 403 and "has been used" in response.error
        assert "Set-Cookie" not in response.headers


@pytest.mark.parametrize("method, route", GUARDED)
def test_a_route_needs_a_session(server, owner, method, route):
    client = server.client()
    name = owner.cookie.split("=")[0]
    for client.cookie in (None, f"{name}=", f"{name}={'0' * 32}", owner.cookie[:-1]):
        response = call(client, method, route)
        assert response.status == 401 and "log in" in response.error
    assert client.get("session").json == {"step": "passphrase"}


def test_two_servers_keep_their_cookies_apart(server, owner, sonde):
    with Server(sonde) as other:
        client = other.client()
        header = client.post("login", {"token": other.token}).headers["Set-Cookie"]
        assert header.split("; ")[1:] == ["HttpOnly", "Secure", "SameSite=Strict"]
        assert client.cookie.split("=")[0] != owner.cookie.split("=")[0]
        both = {"Cookie": f"{client.cookie}; {owner.cookie}"}
        assert client.get("session", headers=both).json["step"] == "new-passphrase"
        assert owner.get("session", headers=both).json["step"] == "done"


def test_guessing_is_limited_and_the_owner_still_gets_in(sonde):
    with Server(sonde) as server:
        server.login()
        client = server.client()
        statuses = []
        while 429 not in statuses and len(statuses) < 30:
            response = client.post("login", {"passphrase": "not the passphrase"})
            statuses.append(response.status)
        assert statuses[:5] == [403] * 5 and statuses[-1] == 429
        assert re.search(r"wait \d+ s", response.error)
        token = INVITATION.search(read_invitation(server.process.stderr))[2]
        assert client.post("login", {"token": token}).json["step"] == "done"


@pytest.mark.parametrize("host, status", [
    ("localhost:9", 200), ("LOCALHOST", 200), ("[::1]:9", 200), ("other.example", 403),
    ("localhost.other.example", 403), ("localhost:9@other.example", 403), ("192.0.2.1", 403),
    ("[", 403), ("", 403)])
def test_the_host_is_checked_but_not_its_port(server, owner, host, status):
    headers = {"Host": host, "Origin": f"https://{host}"}
    assert owner.get("session", headers=headers).status == status
    assert plain_get(server, "/", {"Host": host}).status == (307 if status == 200 else 403)


@pytest.mark.parametrize("headers", [
    {"Origin": "https://other.example"}, {"Origin": "https://127.0.0.1:9"}, {"Origin": "null"},
    {"Sec-Fetch-Site": "same-site"}, {"Sec-Fetch-Site": "cross-site"}])
def test_another_page_is_refused(owner, headers):
    for response in (owner.get("results", headers=headers), owner.post("exit", headers=headers)):
        assert response.status == 403 and "another site" in response.error


def test_a_link_from_elsewhere_leads_to_the_page(server):
    response = server.client().request("GET", "/", headers={"Sec-Fetch-Site": "cross-site"})
    assert response.status == 200 and b"app.js" in response.body


@pytest.mark.parametrize("method, target, body, media_type, status", [
    ("POST", "/api/exit", "{}", "text/plain", 415),
    ("POST", "/api/exit", "{}", "application/jsonp", 415),
    ("POST", "/api/exit", "", "application/json", 400),
    ("POST", "/api/exit", "[]", "application/json; charset=utf-8", 400),
    ("POST", "/api/exit", "[" * 100000, "application/json", 400),
    ("POST", "/api/login", b'{"token": "\xff"}', "application/json", 400),
    ("POST", "/api/login", '{"token": 1}', "application/json", 400),
    ("GET", "/api/exit", None, "", 405),
    ("PUT", "/app.js", "", "", 405),
    ("GET", "/api/%ff", None, "", 404),
    ("GET", "/api/session%00", None, "", 400),
    ("GET", f"/{STATE}/passphrase", None, "", 404),
    ("GET", "/%2e%2e/app.js", None, "", 404),
], ids=lambda value: str(value)[:20])
def test_a_malformed_request_is_explained(owner, method, target, body, media_type, status):
    response = owner.request(method, target, body, {"Content-Type": media_type})
    assert response.status == status and "; " in response.error


def test_the_size_of_a_request_is_limited(owner):
    headers = {"Content-Type": "application/json"}
    assert "empty" in owner.request("POST", "/api/login", "{}".ljust(1000000), headers).error
    large = owner.request("POST", "/api/login", headers={"Content-Length": "1000001"})
    assert large.status == 413 and "1000000 bytes" in large.error
    unsized = owner.request("POST", "/api/login", headers={"Transfer-Encoding": "chunked"})
    assert unsized.status == 411
    with contextlib.suppress(ConnectionError, ssl.SSLError):  # it may close before we have sent all
        assert owner.get("session", headers={"Filler": "x" * 70000}).status == 431
    assert owner.get("session", headers={"Filler": "x" * 30000}).status == 200


def test_nothing_starts_a_program_unless_that_is_enabled(server, owner):
    assert owner.get("session").json["profiling_enabled"] is False
    for response in (owner.get("runs"), owner.post("runs", {"program": "true"}),
                     owner.post("runs/stop")):
        assert response.status == 403 and "--enable-server-profiling" in response.error


@pytest.mark.parametrize("target", ["/", "/app.js", "/api/session", "/api/results", "/missing"])
def test_every_answer_has_the_strict_headers(server, target):
    headers = server.client().request("GET", target).headers
    policy = dict(rule.split(" ", 1) for rule in headers["Content-Security-Policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'"}
    assert (headers["X-Content-Type-Options"], headers["Cache-Control"]) == ("nosniff", "no-store")


def test_a_large_answer_is_compressed_on_request(owner):
    packed = owner.request("GET", "/app.js", headers={"Accept-Encoding": "gzip, br"})
    assert packed.headers["Content-Encoding"] == "gzip"
    assert gzip.decompress(packed.body) == owner.request("GET", "/app.js").body


def test_plain_http_is_redirected_and_serves_nothing(server, owner):
    for target in ("/?one-time-token=0a&b=%20", "/api/results"):
        response = plain_get(server, target, {"Host": "localhost:9", "Cookie": owner.cookie})
        assert (response.status, response.body) == (307, b"")
        assert response.headers["Location"] == f"https://localhost:9{target}"


@pytest.mark.parametrize("first_bytes", [b"", b"\x16", b"GET /"])
def test_stalled_connections_give_way(server, owner, first_bytes):
    with contextlib.ExitStack() as stack:
        stalled = []
        for _ in range(7):
            for _ in range(20):
                stalled.append(stack.enter_context(connect(server)))
                stalled[-1].sendall(first_bytes)
            assert owner.get("session").json["step"] == "done"
        stalled[0].settimeout(5)  # shorter than any limit on idle time
        assert is_closed(stalled[0])


def test_the_number_of_connections_is_limited(sonde):
    with Server(sonde) as server, contextlib.ExitStack() as stack:
        headers = {"Cookie": server.login().cookie}
        held = []
        with pytest.raises((ConnectionError, ssl.SSLError)):
            while len(held) <= 128:
                connection = stack.enter_context(contextlib.closing(server.client().connect()))
                connection.request("GET", "/api/session", headers=headers)
                connection.getresponse().read()
                held.append(connection)
        assert len(held) >= 126  # the login's two may still be closing
        held[-1].request("GET", "/api/session", headers=headers)
        assert Response(held[-1].getresponse()).json["step"] == "done"


@pytest.mark.parametrize("how", ["exit", signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_it_stops_cleanly_and_frees_its_port(sonde, how):
    with Server(sonde) as server, connect(server):
        if how == "exit":
            assert server.login().post("exit").json == {"step": "passphrase"}
            server.wait()
        else:
            server.stop(how)
    assert (server.process.returncode, server.stderr) == (0, "")
    with Server(sonde, f"--web-port={server.port}") as again:
        assert again.port == server.port


def test_a_busy_port_is_named_and_both_servers_stay_up(server, owner, sonde):
    with Server(sonde, "--web-port", server.port) as second:
        assert second.client().get("session").json == {"step": "token"}
    assert f"port {server.port} is in use, so this server takes port {second.port}" in second.stderr
    assert owner.get("session").json["step"] == "done"


@pytest.fixture(scope="module")
def pems(module_sonde):
    """Two certificates with their keys, and files that are neither."""
    for name in ("a", "b"):
        module_sonde.execute("openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                             "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=localhost",
                             "-keyout", f"{name}.key", "-out", f"{name}.crt")
    module_sonde.execute("openssl", "x509", "-in", "a.crt", "-signkey", "a.key", "-days", "-1",
                         "-out", "expired.crt")
    write_owned(module_sonde.cwd / "text", "not a certificate\n")
    return module_sonde.cwd


def test_a_given_certificate_is_served(module_sonde, pems):
    options = ["--tls-certificate=~/a.crt", "--tls-certificate-key=~/a.key"]
    with Server(module_sonde, *options) as server:
        given = ssl.PEM_cert_to_DER_cert((pems / "a.crt").read_text())
        assert served_fingerprint(server) == hashlib.sha256(given).digest().hex(":").upper()
        assert served_fingerprint(server) in server.banner
    assert server.stderr == ""


@pytest.mark.parametrize("certificate, key, message", [
    ("missing", "a.key", "cannot read 'missing'"), ("text", "a.key", "holds no certificate"),
    ("a.crt", "text", "holds no usable key"), ("a.crt", "b.key", "does not belong"),
    ("expired.crt", "a.key", "has expired")])
def test_a_bad_certificate_is_named_and_the_server_stays_up(server, module_sonde, pems, certificate,
                                                            key, message):
    options = ["--tls-certificate", certificate, "--tls-certificate-key", key]
    with Server(module_sonde, *options) as bad:
        assert served_fingerprint(bad) == served_fingerprint(server)
    assert message in bad.stderr and "a self-signed certificate is used" in bad.stderr


def test_a_damaged_or_open_private_folder_is_explained(sonde):
    env = {"XDG_STATE_HOME": sonde.cwd}
    Server(sonde, env=env).stop()
    write_owned(sonde.cwd / "sonde/certificate.pem", "damaged")
    with Server(sonde, env=env) as server:
        assert server.client().get("session").status == 200
    assert "a new certificate replaces it" in server.stderr
    write_owned(sonde.cwd / "sonde/passphrase", "damaged")
    assert "--reset-passphrase" in sonde.run("serve", env=env, check=False).stderr
    (sonde.cwd / "sonde").chmod(0o750)
    assert "chmod 700" in sonde.run("serve", env=env, check=False).stderr


@pytest.mark.parametrize("options, status, message", [
    (["missing"], 1, "cannot serve 'missing'"),
    (["/dev/null"], 1, "Not a directory"),
    (["a", "--data-directory", "b"], 2, "given twice"),
    (["--web-port", "65536"], 2, "out of range"),
    (["--tls-certificate-key", "key"], 2, "add --tls-certificate"),
    (["--base-url", "http://portal.example/"], 2, "not an https address"),
    (["--base-url", 'https://portal.example/"'], 2, "not an https address"),
    (["--open", "missing"], 1, "missing"),
    (["--open", "r", "--enable-server-profiling"], 2, "only shows one result")])
def test_a_wrong_command_line_is_explained(sonde, options, status, message):
    done = sonde.run("serve", *options, check=False)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr and done.stderr.count("\n") == 1


@pytest.mark.parametrize("option", ["~/new/data", "--data-directory=~/new/data"])
def test_profiling_creates_the_data_directory(sonde, option):
    with Server(sonde, option, "--enable-server-profiling") as server:
        client = server.login()
        session = client.get("session").json
        assert client.get("runs").status == 200
    assert session["profiling_enabled"] and session["data_directory"] == f"{sonde.cwd}/new/data"


def test_a_proxy_may_keep_or_strip_the_base_path(sonde):
    with Server(sonde, "--base-url", "https://portal.example:443/node/7") as server:
        assert server.url == "https://portal.example/node/7/"
        client = server.client()
        for host in ("portal.example", "localhost"):
            headers = {"Host": host, "Origin": "https://portal.example"}
            for target in ("/node/7/", "/node/7/api/session", "/api/session"):
                assert client.request("GET", target, headers=headers).status == 200
        assert client.request("GET", "/node/7?a=b").headers["Location"] == "/node/7/?a=b"
        assert client.get("session", headers={"Host": "other.example"}).status == 403


def test_remote_access_takes_the_machines_name_and_addresses(sonde):
    with Server(sonde, "--allow-remote-access") as server:
        assert [int(address, 16) for address in listening_addresses(server)] == [0]
        statuses = [server.client().get("session", headers={"Host": host}).status
                    for host in (socket.gethostname(), "192.0.2.1:9", "other.example")]
        assert statuses == [200, 200, 403]


def test_open_shows_one_result_and_keeps_the_token_off_the_command_line(sonde):
    for name in ("shown", "hidden"):
        sonde.run("collect", "hotspots", "-q", "-r", name, "true")
    os.mkfifo(sonde.cwd / "opened")
    harness.give_to_user(sonde.cwd / "opened")
    browser = write_owned(sonde.cwd / "browser", '#!/bin/sh\necho "$@" > opened\n')
    browser.chmod(0o755)
    with Server(sonde, "--open", "shown", env={"BROWSER": browser}) as server:
        page = Path(sonde.execute("cat", "opened").stdout.strip())
        assert server.token in page.read_text() and server.token not in str(page)
        assert page.stat().st_mode & 0o777 == 0o600
        client = server.client()
        session = client.post("login", {"token": server.token}).json
        assert (session["step"], session["open"]) == ("done", "shown")
        assert [entry["name"] for entry in client.get("results").json["results"]] == ["shown"]
        assert client.get("summary", {"result": "shown"}).status == 200
        assert client.get("summary", {"result": "hidden"}).status in (400, 422)
        assert client.post("logout").json == {"step": "token"}
        token = INVITATION.search(read_invitation(server.process.stderr))[2]
        assert client.post("login", {"token": token}).json["step"] == "done"
    assert not page.exists()

    with Server(sonde, "--open", "shown", env={"BROWSER": "no-such-browser"}) as server:
        assert server.client().get("session").json == {"step": "token"}
    assert "cannot start the browser 'no-such-browser'" in server.stderr
