"""A server's settings, which are checked before any port is opened."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.inputs import as_integer

_ADDRESS = re.compile(r"(?:(?:\[([0-9A-Fa-f:.]+)\]|([A-Za-z0-9._-]*)):)?([0-9]{1,5})")


def environment_variable(setting: str) -> str:
    """The environment variable for a field of ``Settings`` or ``Limits``."""
    return f"GPU_EQUITY_{setting.upper()}"


class Address(NamedTuple):
    """Where to listen.

    >>> [str(Address.read(text)) for text in ("[::1]:80", "localhost:80", "80")]
    ['[::1]:80', '127.0.0.1:80', '127.0.0.1:80']
    """

    host: str
    port: int

    @classmethod
    def read(cls, text: str) -> Address:
        """Read ``HOST:PORT``. With no host, loopback is meant."""
        match = _ADDRESS.fullmatch(text.strip())
        if not match or int(match[3]) > 65535:
            raise InvalidInputError(f"an address is HOST:PORT, like 127.0.0.1:50051, not {text!r}")
        host = match[1] or match[2] or "localhost"
        # gRPC succeeds if it can bind any one of a name's addresses, which hides a port in use.
        return cls("127.0.0.1" if host.lower() == "localhost" else host, int(match[3]))

    @property
    def loopback(self) -> bool:
        """Whether only this machine can connect. A name is never assumed to be loopback."""
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return False

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A server's settings. The limits on one call's work belong to the engine: see ``Limits``.

    ``gpu-equity serve`` makes a flag of each field, and shows its docstring as the help.

    Raises:
        InvalidInputError: An address or number is invalid, the TLS files are incomplete, or the
            server would be open beyond loopback without ``allow_unauthenticated``.
    """

    listen: str = "127.0.0.1:50051"
    """The gRPC address, as HOST:PORT. Port 0 takes any free port."""
    health_listen: str | None = None
    """A second HOST:PORT with only the health service and no TLS, for probes."""
    metrics_listen: str = "auto"
    """Prometheus metrics: HOST:PORT, ``off``, or ``auto`` (loopback, on port 9464 if free)."""

    tls_cert: Path | None = None
    """Serve TLS with this certificate chain (PEM)."""
    tls_key: Path | None = None
    """The certificate's private key (PEM, unencrypted)."""
    tls_client_ca: Path | None = None
    """Require client certificates signed by this authority (PEM)."""
    token: str | None = field(default=None, repr=False)
    """A bearer token that is accepted."""
    token_file: Path | None = None
    """Accepted bearer tokens, one per line, with # comments. GPU_EQUITY_TOKEN adds one more."""
    allow_unauthenticated: bool = False
    """Allow listening beyond loopback with neither tokens nor client certificates."""

    max_message_bytes: int = 128 << 20
    """The size of one request. The default holds every PLO6 hand."""
    max_queue: int = 512
    """Calls admitted at once, whether running or waiting for the engine."""
    max_long_calls: int | None = None
    """How many admitted calls may be over a second old. Default: three quarters of the queue."""
    drain_seconds: float = 25.0
    """How long running calls have to finish once the server is told to stop."""
    connection_seconds: float = 30.0
    """How often clients are asked to reconnect, and so to find new servers. 0 is never."""

    def __post_init__(self) -> None:
        if self.health_listen is not None:
            Address.read(self.health_listen)
        if self.metrics_listen not in ("auto", "off"):
            Address.read(self.metrics_listen)
        as_integer(self.max_message_bytes, "max_message_bytes", 1024, 2**31 - 1)
        as_integer(self.max_queue, "max_queue", 1)
        if self.max_long_calls is not None:
            as_integer(self.max_long_calls, "max_long_calls", 1, self.max_queue)
        for name in "drain_seconds", "connection_seconds":
            if not 0 <= getattr(self, name) <= 1e6:
                raise InvalidInputError(f"{name} must be 0 to 1e6, not {getattr(self, name)}")
        if (self.tls_cert is None) != (self.tls_key is None):
            raise InvalidInputError("TLS needs both --tls-cert and --tls-key")
        if self.tls_client_ca is not None and self.tls_cert is None:
            raise InvalidInputError("--tls-client-ca needs --tls-cert and --tls-key")
        exposed = not Address.read(self.listen).loopback
        if exposed and not (self.authenticated or self.allow_unauthenticated):
            raise InvalidInputError(
                f"anyone who can reach {self.listen} could use this server. Set GPU_EQUITY_TOKEN, "
                "--token-file or --tls-client-ca, or accept that with --allow-unauthenticated"
            )

    @property
    def authenticated(self) -> bool:
        """Whether callers must present a token or a certificate."""
        return any(proof is not None for proof in (self.token, self.token_file, self.tls_client_ca))

    @property
    def limits(self) -> dict[str, int]:
        """The server's own limits, by the names that errors and ``info`` give them."""
        return {
            "max_message_bytes": self.max_message_bytes,
            "max_queue": self.max_queue,
            "max_long_calls": self.max_long_calls or self.max_queue - self.max_queue // 4,
        }
