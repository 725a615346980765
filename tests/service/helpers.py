"""Requests and comparisons that the service tests share."""

import dataclasses

import grpc
import numpy as np
from grpc_health.v1 import health_pb2, health_pb2_grpc

from gpu_equity_client import EquityError
from gpu_equity_client.v1 import tables_pb2, values_pb2

SMALL = {"ranges": ["AhKh", "QsQd"], "board": "2h7h9c"}
SMALL_EQUITY = 536 / 990
ENDLESS = {"ranges": ["random"] * 6, "game": "plo4", "method": "sample", "trials": 10**12}


def equity_request(ranges, **fields):
    return tables_pb2.EquityRequest(ranges=[values_pb2.Range(text=r) for r in ranges], **fields)


def deal(rows, cards, seed=0):
    """Rows of distinct cards."""
    decks = np.tile(np.arange(52, dtype=np.uint8), (rows, 1))
    return np.random.default_rng(seed).permuted(decks, axis=1)[:, :cards].copy()


def health(address, service=""):
    with grpc.insecure_channel(address) as channel:
        request = health_pb2.HealthCheckRequest(service=service)
        answer = health_pb2_grpc.HealthStub(channel).Check(request, timeout=20)
    return health_pb2.HealthCheckResponse.ServingStatus.Name(answer.status)


def active_calls(server):
    return server.metrics()["gpu_equity_calls_active"]


def describe(error):
    return type(error), error.cause, error.seat, error.text, error.position, error.limit


def assert_same(remote, local, path="result"):
    """Assert that two results are equal in every field, bit and dtype."""
    if isinstance(local, np.ndarray):
        assert remote.flags.writeable, path
        np.testing.assert_array_equal(remote, local, err_msg=path, strict=True)
    elif isinstance(local, EquityError):
        assert describe(remote) == describe(local), path
    elif dataclasses.is_dataclass(local):
        assert type(remote) is type(local), path
        for field in dataclasses.fields(local):
            name = field.name
            assert_same(getattr(remote, name), getattr(local, name), f"{path}.{name}")
    elif isinstance(local, dict):
        assert type(remote) is dict and remote.keys() == local.keys(), path
        for key in local:
            assert_same(remote[key], local[key], f"{path}[{key!r}]")
    elif isinstance(local, list | tuple):
        assert type(remote) is type(local) and len(remote) == len(local), path
        for index, (got, wanted) in enumerate(zip(remote, local, strict=True)):
            assert_same(got, wanted, f"{path}[{index}]")
    else:
        assert remote == local, path
