"""The connections of a client: one to each address."""

from __future__ import annotations

import ipaddress
import itertools
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import grpc

from gpu_equity_client import forks
from gpu_equity_client.errors import CancelledError, InvalidInputError
from gpu_equity_client.v1.service_pb2_grpc import EquityServiceStub
from gpu_equity_client.wire.rpcs import CONTRACT, message_types

PemInput: TypeAlias = "str | os.PathLike[str] | bytes | None"
"""The path of a PEM file, or its content as bytes."""

DEFAULT_ADDRESS = "127.0.0.1:50051"

_REST_SECONDS = 1.0
"""How long an address that failed is passed over, while there are others."""

_LARGE_BYTES = 1 << 15
"""The smallest request that a proxy is likely to refuse for its size."""

_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    ("grpc.max_send_message_length", -1),
    # A name with several addresses, such as a headless Kubernetes service, uses them all.
    ("grpc.lb_policy_name", "round_robin"),
    # Without this, a forked child's new channel would pick up its parent's sockets.
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.min_reconnect_backoff_ms", 5000),  # despite its name, the time allowed for connecting
    ("grpc.dns_min_time_between_resolutions_ms", 1000),
    # Pings notice a server that vanished during a long, silent call.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
)


@dataclass(frozen=True)
class Tls:
    """How to check the server, and what to show it."""

    ca: bytes | None
    cert: bytes | None
    key: bytes | None = field(repr=False)
    server_name: str | None

    @classmethod
    def load(cls, ca: PemInput, cert: PemInput, key: PemInput, server_name: str | None) -> Tls:
        """Read the files now, so that a missing one is an error where it was named."""
        if (cert is None) != (key is None):
            raise InvalidInputError("mutual TLS needs both cert and key")
        return cls(read_pem(ca, "ca"), read_pem(cert, "cert"), read_pem(key, "key"), server_name)


def read_pem(source: PemInput, name: str) -> bytes | None:
    """The content of a certificate or a key, which an error never shows."""
    if source is None:
        return None
    if isinstance(source, str) and "-----BEGIN" in source:
        return source.encode()
    try:
        data = source if isinstance(source, bytes) else Path(source).read_bytes()
    except OSError as error:
        raise InvalidInputError(f"cannot read {name} {error.filename}: {error.strerror}") from None
    if b"-----BEGIN" not in data:
        raise InvalidInputError(f"{name} is not in PEM format")
    return data


class Link:
    """The channel to one address. gRPC connects on first use, and again after a failure."""

    def __init__(self, address: str, tls: Tls | None) -> None:
        options: list[tuple[str, Any]] = list(_OPTIONS)
        if _is_loopback(address):  # to a proxy from https_proxy, it would mean the proxy's machine
            options.append(("grpc.enable_http_proxy", 0))
        if tls is None:
            self.channel = grpc.insecure_channel(address, options)
        else:
            if tls.server_name:
                options.append(("grpc.ssl_target_name_override", tls.server_name))
            credentials = grpc.ssl_channel_credentials(tls.ca, tls.key, tls.cert)
            self.channel = grpc.secure_channel(address, credentials, options)
        self.address = address
        self.stub: Any = EquityServiceStub(self.channel)  # type: ignore[no-untyped-call]
        self.direct = False
        """Whether a response has shown that no proxy is in the way."""
        self.quick_answers = 0
        """How many of the latest answers came at once."""
        self.rests_until = 0.0
        self.closed = False

    def rest(self) -> None:
        """Let the other addresses go first for a while."""
        self.rests_until = time.monotonic() + _REST_SECONDS

    def open_stream(self, method: str, request: Any, **options: Any) -> Any:
        """Start any RPC as one that streams its responses, which may then include heartbeats."""
        path, parse = f"/{CONTRACT.full_name}/{method}", message_types(method)[1].FromString
        data = request.SerializeToString()
        if len(data) < _LARGE_BYTES:
            return self.channel.unary_stream(path, None, parse)(data, **options)
        # That form sends before it listens, and can lose the HTTP status of a proxy's refusal.
        return self.channel.stream_stream(path, None, parse)(iter([data]), **options)


class Channels:
    """Hands out the links in turn, opening them when they are first needed."""

    def __init__(self, addresses: str | Sequence[str], tls: Tls | None) -> None:
        self.addresses = _read_addresses(addresses)
        self.closed = False
        self._tls = tls
        self._links: list[Link] = []
        self._turns = itertools.count()

    def __reduce__(self) -> tuple[object, ...]:
        return Channels, (self.addresses, self._tls)

    def in_turn(self) -> list[Link]:
        """Every link, starting from the next in turn, with those that failed lately last."""
        with forks.lock:
            if self.closed:
                raise CancelledError("the client is closed")
            if not self._links:
                forks.disconnect_before(self, self.addresses[0])
                self._links = [Link(address, self._tls) for address in self.addresses]
            links = self._links
        if len(links) == 1:
            return links
        now = time.monotonic()
        fresh = [link for link in links if link.rests_until <= now] or links
        turn = (next(self._turns) + os.getpid()) % len(fresh)  # workers start on different ones
        return fresh[turn:] + fresh[:turn] + [link for link in links if link not in fresh]

    def disconnect(self) -> None:
        """Close the links, ending the requests on them. The next request opens new ones."""
        with forks.lock:
            links, self._links = self._links, []
            for link in links:
                link.closed = True
                link.channel.close()

    def close(self) -> None:
        """Disconnect for good."""
        self.closed = True
        self.disconnect()


def _is_loopback(address: str) -> bool:
    """Whether ``HOST:PORT`` can only mean this machine.

    >>> [_is_loopback(f"{host}:1") for host in ("LocalHost.", "[::1]", "0.0.0.0", "10.0.0.1", "a")]
    [True, True, True, False, False]
    """
    host = address.rpartition(":")[0].strip("[].").lower()
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    number = getattr(number, "ipv4_mapped", None) or number
    return number.is_loopback or number.is_unspecified


def _read_addresses(addresses: object) -> tuple[str, ...]:
    items = addresses.split(",") if isinstance(addresses, str) else addresses
    if not isinstance(items, list | tuple) or not items:
        raise InvalidInputError(f"give an address such as {DEFAULT_ADDRESS!r}, or a list of them")
    for item in items:
        host, _, port = item.strip().rpartition(":") if isinstance(item, str) else ("", "", "")
        if not (host and "/" not in host and port.isdecimal() and 0 < int(port) < 65536):
            raise InvalidInputError(
                f"an address is HOST:PORT, like {DEFAULT_ADDRESS}, not {item!r}"
            )
    return tuple(item.strip() for item in items)
