"""Turning a file's bytes into text."""

import pytest

from gpu_equity.text import HEAD_BYTES, decode_text, detect_encoding, spreadsheet_text
from gpu_equity_client.errors import InvalidInputError


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("text", ["", "AKs+", "A♠K♠", "**,**!!,::", "99–77, café"])
def test_short_texts(text, encoding):
    assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("rows", [0, 20])
@pytest.mark.parametrize("note", ["A♠K♠", "德州扑克", "Иван"])
def test_a_few_foreign_characters_in_utf8(rows, note):
    plain = "".join(f"{n},AhKh,QsQd,hand {n} of the first evening\n" for n in range(rows))
    text = f"id,range1,range2,note\n{plain}1,AA,KK,{note}\n"
    assert decode_text(text.encode()) == text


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


@pytest.mark.parametrize(
    "text",
    [
        *("=1+1", "+AK", "-AK", "@SET", " =A1", "\t=A1", "\r=A1", "\uff1dA1", "#N/A", "'AA"),
        *("22", "22+", "5-3", "99-77", "15%", "1/4", "22,33", "22:0.5", "(22)", "$5", "1e5"),
        *("9 a", "5:30 PM", "Mar-5", "3 june", "2024-01-02T03:04Z", "TRUE", "\u0663"),
    ],
)
def test_what_a_spreadsheet_would_change_is_marked_as_text(text):
    assert spreadsheet_text(text) == "'" + text


@pytest.mark.parametrize(
    "text",
    ["", "AA", "A5", "T9s+", "22+,AK", "2d2c", "9h", "AA**{ds}", "***", "top 15%", "COUNT 2"],
)
def test_other_text_is_left_alone(text):
    assert spreadsheet_text(text) == text
