"""Turning a file's bytes into text."""

import pytest

from gpu_equity.text import HEAD_BYTES, decode_text, detect_encoding
from gpu_equity_client.errors import InvalidInputError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["", "AKs+", "A♠K♠", "**,**!!,::", "99–77, café"])
def test_short_texts(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_head_may_end_inside_a_character(encoding):
    for shift in range(20):
        text = "x" * shift + "A♠K♠,Q♥Q♦ 🂡\n" * 6000
        data = text.encode(encoding)
        assert data.decode(detect_encoding(data[:HEAD_BYTES])) == text


@pytest.mark.parametrize("read", [decode_text, detect_encoding])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_needs_its_mark(read, encoding):
    with pytest.raises(InvalidInputError, match="no byte-order mark"):
        read("A♠K♠,QQ+".encode(encoding))
