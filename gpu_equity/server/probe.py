"""``python -m gpu_equity.server.probe [HOST:PORT]`` exits with 0 if a server is SERVING, else 1.

The address defaults to GPU_EQUITY_HEALTH_LISTEN, or else GPU_EQUITY_LISTEN. The probe does not
use TLS, so a TLS server needs a health port.
"""

from __future__ import annotations

import os
import sys
from typing import Any

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from gpu_equity.server.settings import Address, Settings, environment_variable
from gpu_equity_client.errors import InvalidInputError

_TIMEOUT_SECONDS = 3.0
_WILDCARDS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def status(listen: str) -> str:
    """The health status of the server at this address, or the reason that it did not answer."""
    address = Address.read(listen)
    address = address._replace(host=_WILDCARDS.get(address.host, address.host))
    with grpc.insecure_channel(str(address), [("grpc.enable_http_proxy", 0)]) as channel:
        stub: Any = health_pb2_grpc.HealthStub(channel)
        try:
            answer = stub.Check(health_pb2.HealthCheckRequest(), timeout=_TIMEOUT_SECONDS)
        except grpc.RpcError as failure:
            return f"no answer from {address} (with TLS, set a health port): {failure.details()}"
    return str(health_pb2.HealthCheckResponse.ServingStatus.Name(answer.status))


def main(arguments: list[str]) -> int:
    """Print the status, and return the exit code."""
    named = (os.getenv(environment_variable(name)) for name in ("health_listen", "listen"))
    try:
        result = status(next(filter(None, (*arguments, *named)), Settings.listen))
    except InvalidInputError as error:
        result = str(error)
    print(result)
    return 0 if result == "SERVING" else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
