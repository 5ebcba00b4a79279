"""Where the dashboard listens, and what that asks of the people who reach it."""

import errno
import socket
import ssl
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path

from app.signin.accounts import Accounts
from app.signin.session import sign_in_is_on
from pipelines.errors import InputError
from pipelines.site import site_settings
from pipelines.store.workspace import Workspace

# Refusing other host names keeps out a web page that points its own name at this machine.
LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")


@dataclass(frozen=True)
class Exposure:
    address: IPv4Address | IPv6Address
    sign_in: bool
    site_names: tuple[str, ...]
    certificate: Path | None
    key: Path | None

    @classmethod
    def of(
        cls, workspace: Workspace, host: str, certificate: Path | None = None, key: Path | None = None
    ) -> "Exposure":
        """Refuses a dashboard that needs sign-in and has no administrator. Nothing is opened yet."""
        site, address = site_settings(workspace), resolved(host)
        # A name of the site's means that a proxy brings others here, even on loopback.
        sign_in = not address.is_loopback or site.sign_in or bool(site.host_names) or sign_in_is_on()
        if sign_in and not Accounts(workspace).has_administrator():
            why = (
                "Sign-in is on" if address.is_loopback else f"On {host} other machines can reach it, so people sign in"
            )
            raise InputError(
                f"The dashboard was not started. {why}, and the workspace has no administrator. "
                "Make one with `tunnelscope users add NAME --role administrator`."
            )
        _check_certificate(certificate, key)
        return cls(address, sign_in, site.host_names, certificate, key)

    @property
    def host(self) -> str:
        """As a browser on this machine writes it."""
        if self.address.is_unspecified:
            return "127.0.0.1" if self.address.version == 4 else "[::1]"
        return str(self.address) if self.address.version == 4 else f"[{self.address}]"

    @property
    def host_names(self) -> tuple[str, ...]:
        """Any will do for a server on a network that names none: a stranger's name is sent no cookie."""
        if self.address.is_loopback or self.site_names:
            return (*LOOPBACK_NAMES, self.host, *self.site_names)
        return ("*",)

    def url(self, listener: socket.socket) -> str:
        return f"{'https' if self.certificate else 'http'}://{self.host}:{listener.getsockname()[1]}"

    def listen(self, port: int) -> socket.socket:
        family = socket.AF_INET if self.address.version == 4 else socket.AF_INET6
        try:
            return socket.create_server((str(self.address), port), family=family)
        except OSError as fault:
            if fault.errno in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
                raise InputError(f"{self.address} is not this machine's. Choose another with --host.") from fault
            why = "is already in use" if fault.errno == errno.EADDRINUSE else "cannot be opened by this user"
            raise InputError(f"Port {port} {why}. Choose another with --port.") from fault


def resolved(host: str) -> IPv4Address | IPv6Address:
    """Looked up once, so that the address that is judged is the one that is opened."""
    try:
        found = socket.getaddrinfo(host.strip().strip("[]"), None, type=socket.SOCK_STREAM)
    except (OSError, ValueError) as fault:
        raise InputError(
            f'"{host}" is not an address or a known name. Give one such as 0.0.0.0, with no port.'
        ) from fault
    return min((ip_address(entry[4][0]) for entry in found), key=lambda address: address.version)


def _check_certificate(certificate: Path | None, key: Path | None) -> None:
    if key and not certificate:
        raise InputError("A key needs its certificate. Give --certificate too.")
    if certificate:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
        except OSError as fault:
            raise InputError(
                f"{certificate.name} and its key cannot be used ({fault.strerror}). "
                "Give a PEM certificate, and its key with no passphrase."
            ) from fault
