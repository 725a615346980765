"""Authentication: TLS, client certificates and bearer tokens."""

from __future__ import annotations

import hashlib
import hmac
import ssl
from collections.abc import Callable
from typing import Any

import grpc

from gpu_equity.server.settings import Settings
from gpu_equity.tokens import as_token, read_token_file
from gpu_equity_client.channels import read_pem
from gpu_equity_client.errors import AuthenticationError, EquityError, InvalidInputError

_HEALTH = "/grpc.health.v1.Health/"


def credentials(settings: Settings) -> grpc.ServerCredentials | None:
    """The server's TLS identity, if it has one."""
    if settings.tls_cert is None:
        return None
    cert, key = read_pem(settings.tls_cert, "--tls-cert"), read_pem(settings.tls_key, "--tls-key")
    authority = read_pem(settings.tls_client_ca, "--tls-client-ca")
    assert cert is not None and key is not None
    # gRPC reports a mismatched key as a failure to bind. The ssl module gives the real cause.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
        if authority is not None:
            context.load_verify_locations(settings.tls_client_ca)
    except OSError as error:
        raise InvalidInputError(
            f"the TLS files cannot be used; the key must be unencrypted and fit the certificate: "
            f"{error}"
        ) from None
    return grpc.ssl_server_credentials([(key, cert)], authority, authority is not None)


def read_tokens(settings: Settings) -> list[str]:
    """The accepted tokens. A token or file that is set but empty is an error."""
    tokens = []
    if settings.token is not None:
        tokens.append(as_token(settings.token, "GPU_EQUITY_TOKEN"))
    if settings.token_file is not None:
        tokens += read_token_file(settings.token_file)
    return tokens


class TokenCheck(grpc.ServerInterceptor):
    """Refuses calls without a valid token, before their request is read. Health is exempt."""

    def __init__(self, tokens: list[str], refuse: Callable[[str, EquityError], Any]) -> None:
        self._digests = [_digest(token) for token in tokens]
        self._refuse = refuse

    def intercept_service(
        self, continuation: Callable[[grpc.HandlerCallDetails], Any], details: Any
    ) -> Any:
        if details.method.startswith(_HEALTH):
            return continuation(details)
        header = dict(details.invocation_metadata).get("authorization", "")
        scheme, _, token = header.partition(" ")
        if scheme.lower() != "bearer":
            cause = "this server needs a token, sent as 'authorization: Bearer TOKEN'"
            return self._refuse(details.method, AuthenticationError(cause))
        # Comparing equal-length digests, and all of them, takes the same time whatever the
        # token's length and however much of it is right.
        offered = _digest(token.strip())
        if not sum(hmac.compare_digest(offered, digest) for digest in self._digests):
            return self._refuse(details.method, AuthenticationError("the token is not valid"))
        return continuation(details)


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
