"""The blocking client."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

from gpu_equity_client.api import Api
from gpu_equity_client.calls import send
from gpu_equity_client.channels import DEFAULT_ADDRESS, Channels, PemInput, Tls
from gpu_equity_client.errors import InvalidInputError
from gpu_equity_client.inputs import as_integer
from gpu_equity_client.requests.base import Request, Result
from gpu_equity_client.scalars import as_text
from gpu_equity_client.transport import Call, Transport

DEFAULT_TIMEOUT = 3600.0


class Client(Api):
    """The methods of ``gpu_equity.Engine``, answered by one or more servers.

    A client may be shared by threads, inherited through a fork, and pickled.

    Args:
        addresses: ``"host:port"``, several with commas between, or a list. Calls take turns.
        timeout: Seconds allowed to each request of a call that sets no ``timeout`` of its own.
            ``None`` is no deadline.
        retries: How often to go round the addresses again, after a growing pause, when all of
            them are unreachable, stopping or full.
        token: A bearer token.
        tls: Use TLS with the system's authorities. The options below imply it.
        ca: The authority that signed the server's certificate: a PEM file, or its bytes.
        cert: This client's certificate, for mutual TLS.
        key: Its private key.
        server_name: The name that the server's certificate must have, if not the host's.
        part_rows: The most rows in one request. Larger calls are cut, with the same answer.
    """

    def __init__(
        self,
        addresses: str | Sequence[str] = DEFAULT_ADDRESS,
        *,
        timeout: float | None = DEFAULT_TIMEOUT,
        retries: int = 5,
        token: str | None = None,
        tls: bool = False,
        ca: PemInput = None,
        cert: PemInput = None,
        key: PemInput = None,
        server_name: str | None = None,
        part_rows: int | None = None,
    ) -> None:
        if token is not None:
            token = as_text(token, "token").strip()
            if not re.fullmatch("[!-~]+", token):
                raise InvalidInputError("a token is one word of printable ASCII characters")
        secure = tls or any(option is not None for option in (ca, cert, key, server_name))
        channels = Channels(addresses, Tls.load(ca, cert, key, server_name) if secure else None)
        self._transport = Transport(channels, timeout, as_integer(retries, "retries", 0), token)
        self._part_rows = None if part_rows is None else as_integer(part_rows, "part_rows", 1)

    def close(self) -> None:
        """Close the connections, ending any call that is still running."""
        self._transport.channels.close()

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Client({','.join(self._transport.channels.addresses)!r})"

    def _call(self, kind: type[Request[Result]], arguments: Mapping[str, Any]) -> Result:
        call = Call(self._transport, arguments["timeout"])
        result: Result = send(call, kind(arguments), self._part_rows)
        return result
