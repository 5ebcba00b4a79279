import subprocess
from urllib.parse import urlencode

import pytest
import urllib3
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from app.exposure import Exposure
from app.signin.accounts import Accounts, Role
from pipelines.errors import InputError

UPLOAD = "/_stcore/upload_file/session/file"
GUARDED = [
    *("/", "/users", "/session", "/favicon.png", "/static/js/index.js", "/media/report.pdf", "/no/such/route"),
    *("/footage/x/0/video", "/footage/x/0/alarms/1", "/control/board", "/_stcore/host-config", "/_stcore/metrics"),
    *("/sign-in/../media/report.pdf", "/healthz/", "//sign-in"),
]


def ask(server, path, method="GET", body=None, **headers):
    with urllib3.connection_from_url(server.url) as pool:
        return pool.urlopen(method, path, body, headers, redirect=False, retries=False, assert_same_host=False)


def sign_in(server, name, password, path="/sign-in", **headers):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    return ask(server, path, "POST", urlencode({"name": name, "password": password}), **form | headers)


def cookie_of(answer):
    return {"Cookie": answer.headers["Set-Cookie"].partition(";")[0]}


def stream(server, **headers):
    address = f"{server.url.replace('http', 'ws')}/_stcore/stream"
    return connect(address, subprotocols=["streamlit"], additional_headers=headers, proxy=None)


def test_nothing_is_given_without_a_session(server, accounts, password):
    assert {path: ask(server, path).status for path in GUARDED} == dict.fromkeys(GUARDED, 401)
    assert ask(server, UPLOAD, "PUT").status == 401
    assert ask(server, "/healthz").status == 200
    with pytest.raises(InvalidStatus, match="403"):
        stream(server)

    wanted = "/inspection?id=a&line=%E9%9A%A7+1"
    form = ask(server, wanted, Accept="text/html").headers["Location"]
    wrong = sign_in(server, "<b>viewer", password, form)
    assert wrong.status == 401 and "Set-Cookie" not in wrong.headers and b"&lt;b&gt;viewer" in wrong.data
    right = sign_in(server, "viewer", password, form)
    assert right.headers["Location"] == wanted
    assert "HttpOnly" in right.headers["Set-Cookie"] and "SameSite=lax" in right.headers["Set-Cookie"]
    for elsewhere in ("//a.invalid", "/\\a.invalid", "/\t/a.invalid", "https://a.invalid"):
        assert (
            sign_in(server, "viewer", password, f"/sign-in?{urlencode({'next': elsewhere})}").headers["Location"] == "/"
        )
    assert sign_in(server, "viewer", "x" * 10_000).status == 413

    viewer, operator = cookie_of(right), cookie_of(sign_in(server, "operator", password))
    assert ask(server, "/", **viewer).status == 200
    assert "private" in ask(server, "/favicon.png", **viewer).headers["Cache-Control"]
    assert ask(server, "/", Cookie=viewer["Cookie"][:-1]).status == 401
    assert b"operator role" in ask(server, UPLOAD, "PUT", **viewer).data
    assert b"operator role" not in ask(server, UPLOAD, "PUT", **operator).data

    other_port = {"Origin": "http://127.0.0.1:1"}
    assert sign_in(server, "viewer", password, **other_port).status == 403
    assert ask(server, "/sign-out", "POST", **viewer | other_port).status == 403
    assert ask(server, "/sign-out", "POST", **viewer | {"Origin": "null"}).status == 403
    for shown_as, status in {"document": 200, "iframe": 403, "script": 403}.items():
        assert (
            ask(server, "/", **viewer | {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": shown_as}).status == status
        )
    with pytest.raises(InvalidStatus, match="403"):
        stream(server, **viewer | other_port)

    with stream(server, **operator) as opened:
        accounts.change("operator", role=Role.VIEWER)
        opened.send(b"")
        with pytest.raises(ConnectionClosed, match="1008"):
            opened.recv(60)
    assert ask(server, "/", **operator).status == 401
    assert ask(server, "/sign-out", "POST", **viewer).status == 303
    assert ask(server, "/", **viewer).status == 401

    assert [sign_in(server, "administrator", "a wrong guess").status for _ in range(6)] == [401] * 5 + [429]
    assert int(sign_in(server, "administrator", password).headers["Retry-After"]) > 0

    (accounts.workspace.root / "site.toml").unlink()
    assert ask(server, "/").status == 401
    (accounts.workspace.root / "accounts.sqlite").write_bytes(b"damaged" * 100)
    assert ask(server, "/", **viewer).status == 503


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "0", "192.0.2.7"])
def test_beyond_loopback_it_needs_an_administrator(workspace, password, host):
    """Nothing is opened here: the address is only judged."""
    (workspace.root / "site.toml").write_text("sign_in = false")
    Accounts(workspace).add("guest", Role.OPERATOR, password)
    with pytest.raises(InputError, match="users add NAME --role administrator"):
        Exposure.of(workspace, host)
    Accounts(workspace).change("guest", Role.ADMINISTRATOR)
    assert Exposure.of(workspace, host).sign_in


def test_loopback_needs_no_sign_in_unless_a_proxy_brings_others_to_it(workspace, accounts):
    assert not any(Exposure.of(workspace, host).sign_in for host in ("127.0.0.1", "127.0.0.2", "localhost", "[::1]"))
    (workspace.root / "site.toml").write_text('host_names = ["Tunnels.invalid"]')
    proxied = Exposure.of(workspace, "127.0.0.1")
    assert proxied.sign_in and "tunnels.invalid" in proxied.host_names and "*" not in proxied.host_names
    with pytest.raises(InputError, match="not an address"):
        Exposure.of(workspace, "")


def test_the_first_start_makes_an_administrator_and_serves_https(start, tunnelscope, workspace, monkeypatch, tmp_path):
    monkeypatch.setenv("TUNNELSCOPE_SIGN_IN", "1")
    refused = tunnelscope("serve", "--port", 0)
    assert refused.returncode == 1 and "no administrator" in refused.stderr

    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    signing = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*signing.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    server = start("serve", "--only", "dashboard", "--first-administrator", "--certificate", certificate, "--key", key)
    accounts = Accounts(workspace)
    first = accounts.first_password_file.read_text().strip()
    assert first not in server.said and accounts.first_password_file.stat().st_mode & 0o077 == 0
    with urllib3.PoolManager(ca_certs=certificate) as https:
        fields = {"name": "admin", "password": first}
        answer = https.request("POST", f"{server.url}/sign-in", fields=fields, redirect=False)
    assert "Secure" in answer.headers["Set-Cookie"]
    accounts.change("admin", password="one that was chosen")
    assert not accounts.first_password_file.exists()
    with pytest.raises(InputError, match="PEM certificate"):
        Exposure.of(workspace, "127.0.0.1", certificate)
