"""The server as a client in another language meets it: through the stubs alone."""

import random

import grpc
import numpy as np
import pytest
from google.protobuf import descriptor_pb2
from google.protobuf.message_factory import GetMessageClass
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from gpu_equity_client import EquityError, InvalidInputError, errors
from gpu_equity_client.v1 import errors_pb2, rows_pb2, tables_pb2, values_pb2
from gpu_equity_client.v1.service_pb2_grpc import EquityServiceStub
from gpu_equity_client.v1.values_pb2 import Array, Cards, Combos, Numbers, Range
from gpu_equity_client.wire import arrays, status
from gpu_equity_client.wire.rpcs import CONTRACT, message_types
from tests.service.helpers import SMALL, SMALL_EQUITY, describe, equity_request

INVALID = grpc.StatusCode.INVALID_ARGUMENT
FORGIVABLE = {grpc.StatusCode.OK, INVALID, grpc.StatusCode.RESOURCE_EXHAUSTED}


@pytest.fixture(scope="module")
def channel(server):
    with grpc.insecure_channel(server.address) as opened:
        yield opened


@pytest.fixture(scope="module")
def stub(channel):
    return EquityServiceStub(channel)


def outcome(channel, method, data):
    """The status of a call of any kind, made with these bytes."""
    call = channel.unary_stream(f"/{CONTRACT.full_name}/{method}")(data, timeout=60)
    try:
        list(call)
    except grpc.RpcError:
        return call.code(), call.details()
    return grpc.StatusCode.OK, ""


def test_fields_that_are_left_out_take_their_defaults(stub):
    response = stub.Equity(equity_request(**SMALL))
    assert (response.game, response.exact) == ("holdem", True)
    assert response.players[0].equity == pytest.approx(SMALL_EQUITY)


def test_arrays_are_plain_little_endian_bytes(stub):
    hole = Cards(array=Array(shape=[1, 2], data=bytes([51, 47])))
    response = stub.Evaluate(rows_pb2.EvaluateRequest(hole=hole, board=Cards(text="QsJsTs")))
    assert response.pokerval.dtype == values_pb2.DTYPE_UINT32
    assert response.pokerval.data == (0x800EDCBA).to_bytes(4, "little")


def test_numbers_may_be_given_without_packing(stub):
    scope = {"opponents": Numbers(value=2), "variables": {"pot": Numbers(value=1.5)}}
    request = rows_pb2.FormulaRequest(
        expression="pot * nopponents", hole=Cards(texts=["AsKs", "2c2d"]), scope=scope
    )
    assert np.frombuffer(stub.Formula(request).values.data).tolist() == [3, 3]


@pytest.mark.parametrize("zero", [{"trials": 0}, {"target_stderr": 0}, {"game": ""}])
def test_a_zero_that_is_sent_is_not_a_default(stub, zero):
    assert stub.Equity.future(equity_request(**SMALL, **zero)).code() is INVALID


def test_an_error_has_standard_details(stub):
    call = stub.Equity.future(equity_request(["AA", "KK,Q#"]))
    details = errors_pb2.Status.FromString(dict(call.trailing_metadata())[status.DETAILS_KEY])
    assert (call.code(), details.code, details.message) == (INVALID, 3, call.details())
    assert details.details[0].type_url == "type.googleapis.com/gpu_equity.v1.Error"
    error = errors_pb2.Error.FromString(details.details[0].value)
    assert (error.code, error.seat, error.text) == ("bad_range", 1, "KK,Q#")
    assert error.position in (3, 4)


def test_streamed_answers_fit_the_default_message_size(stub):
    pieces = list(stub.EquityMatrix(tables_pb2.EquityMatrixRequest(board="Ks7h2d9c4c")))
    assert sum(piece.equity.shape[0] for piece in pieces) == pieces[0].total == 1326


def test_reflection_describes_the_whole_contract(channel):
    database = ProtoReflectionDescriptorDatabase(channel)
    assert {CONTRACT.full_name, "grpc.health.v1.Health"} <= set(database.get_services())
    file = database.FindFileContainingSymbol("gpu_equity.v1.Error")
    assert isinstance(file, descriptor_pb2.FileDescriptorProto) and file.package == "gpu_equity.v1"


MALFORMED = [
    Array(shape=[2, 2], data=b"abc"),
    Array(shape=[1, 2], data=b"abc"),
    Array(data=b""),
    Array(shape=[2**32 - 1] * 4, data=b""),
    Array(shape=[2**32 - 1, 2**32 - 1, 0], data=b""),
    Array(shape=[1] * 70, data=b"a"),
    Array(dtype=99, shape=[1, 2], data=b"ab"),
    Array(dtype=values_pb2.DTYPE_FLOAT64, shape=[1, 2], data=b"ab"),
]


def carriers(array):
    """A request for each place where an array can stand."""
    cards, hole = Cards(array=array), Cards(text="AsKs")
    yield "Evaluate", rows_pb2.EvaluateRequest(hole=cards)
    yield "Evaluate", rows_pb2.EvaluateRequest(hole=hole, board=cards)
    yield "EquityBatch", rows_pb2.EquityBatchRequest(hands=array)
    yield "EquityBatch", rows_pb2.EquityBatchRequest(ranges={"texts": ["AA"], "indices": array})
    pair = arrays.pack(np.array([[[0, 1], [2, 3]]]))
    yield "EquityBatch", rows_pb2.EquityBatchRequest(hands=pair, boards=cards, trials=10)
    yield "EquityBatch", rows_pb2.EquityBatchRequest(hands=pair, dead=cards, trials=10)
    yield "RangeEquities", rows_pb2.RangeEquitiesRequest(weights=array)
    yield "Features", rows_pb2.FeaturesRequest(hole=cards, board={"text": "2c7d9hJsKd"})
    yield "Symbols", rows_pb2.SymbolsRequest(hole=hole, scope={"opponents": {"array": array}})
    scope = {"variables": {"pot": {"array": array}}}
    yield "Formula", rows_pb2.FormulaRequest(expression="pot", hole=hole, scope=scope)
    yield "Expand", tables_pb2.ExpandRequest(range=Range(combos=Combos(cards=cards)))
    yield "Expand", tables_pb2.ExpandRequest(range={"combos": {"cards": hole, "weights": array}})
    options = {"strategy": {"cards": hole, "actions": [{"kind": "B", "ev": array}]}}
    yield "Expand", tables_pb2.ExpandRequest(range={"text": "ev>0"}, options=options)


@pytest.mark.parametrize("array", MALFORMED)
def test_malformed_arrays_are_refused_everywhere(channel, array):
    for method, request in carriers(array):
        assert outcome(channel, method, request.SerializeToString())[0] is INVALID, request


def test_odd_arrays_never_crash_the_server(channel, stub):
    rng = random.Random(1)
    for _ in range(60):
        dtype = rng.choice(["u1", "u1", "i1", "i4", "u8", "f4", "f8", "?"])
        shape = [rng.choice([0, 1, 2, 2, 3, 5]) for _ in range(rng.randrange(5))]
        if 0 in shape and len(shape) > 1:
            shape = [rng.choice([0, 10**9]), 0] + [1] * (len(shape) - 2)
        array = arrays.pack(np.zeros(shape, dtype))
        array.data = bytes(rng.choice([0, 0, 1, 9, 51, 52, 255]) for _ in array.data)
        for method, request in carriers(array):
            code, words = outcome(channel, method, request.SerializeToString())
            assert code in FORGIVABLE, (request, words)
    assert stub.Equity(equity_request(**SMALL)).exact


@pytest.mark.parametrize("method", list(CONTRACT.methods), ids=lambda method: method.name)
def test_bytes_that_are_no_request_are_refused(channel, method):
    assert outcome(channel, method.name, b"\xff" * 20)[0] is INVALID
    if method.name != "EquityMatrix":  # whose empty request asks for the pre-flop matrix
        empty = GetMessageClass(method.input_type)().SerializeToString()
        code, words = outcome(channel, method.name, empty)
        if method.name == "Info":
            assert code is grpc.StatusCode.OK
        else:
            named = set(words.split()) & set(method.input_type.fields_by_name)
            assert code is INVALID and "is missing" in words and named, words


@pytest.mark.parametrize(
    ("method", "fields", "words"),
    [
        ("Equity", {"ranges": [{"text": "AA"}, {}]}, "ranges is missing its text or combos"),
        ("Expand", {"range": {"combos": {}}}, "cards of Combos is missing"),
        ("Evaluate", {"hole": {"array": {"data": b"01"}}}, "hole is missing its shape"),
        ("ShowdownValues", {"reach": {"shape": [1326]}}, "reach is missing its data"),
        ("EquityBatch", {"ranges": {"texts": ["AA"]}}, "indices of RangeRows is missing"),
        ("EquityBatch", {"ranges": {"indices": {"shape": [1, 2], "data": b"01"}}}, "texts of"),
        ("StreamQuery", {"request": {}}, "text is missing"),
        ("Formula", {"hole": {"text": "AsKs"}, "scope": {"opponents": {}}}, "opponents is missing"),
    ],
)
def test_a_missing_inner_field_is_named(channel, method, fields, words):
    code, said = outcome(channel, method, message_types(method)[0](**fields).SerializeToString())
    assert code is INVALID and words in said


@pytest.mark.parametrize("indices", [[[0, 2]], [[0, -1]], [[0.0, 1.0]], [0, 1]])
def test_indices_must_name_texts(stub, indices):
    ranges = {"texts": ["AA", "KK"], "indices": arrays.pack(np.array(indices))}
    assert stub.EquityBatch.future(rows_pb2.EquityBatchRequest(ranges=ranges)).code() is INVALID


@pytest.mark.parametrize(
    "kind",
    [k for k in vars(errors).values() if isinstance(k, type) and issubclass(k, EquityError)],
)
def test_every_class_of_error_survives_the_wire(kind):
    for error in (kind("why"), kind("why", seat=0, text="", position=0, limit="max_rows")):
        message = errors_pb2.Error.FromString(status.write_error(error).SerializeToString())
        assert describe(status.read_error(message, lambda checksum: None)) == describe(error)


def test_a_status_always_fits_the_trailer():
    _, message, details = status.write_status(InvalidInputError("♠" * 10**5, text="♠" * 400))
    assert 3 * len(message.encode()) + 4 / 3 * len(details) < 7 * 1024
