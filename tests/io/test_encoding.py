import pytest
from hypothesis import given
from hypothesis import strategies as st

from ontokit import FileError
from ontokit.io.encoding import decode, lines_of, preview
from ontokit.io.files import in_memory

UTF_16 = ["utf-16", "utf-16-le", "utf-16-be"]


def streamed(name, data):
    return "".join(line for _, line in lines_of(name, in_memory(data), ""))


both = pytest.mark.parametrize("read", [decode, streamed])


@both
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", *UTF_16])
@pytest.mark.parametrize("text", ["ab", "café", "éé", "°F\n", "1 2\n", "Über,€5\r\n"])
def test_short_texts(read, text, encoding):
    assert read("f", text.encode(encoding)) == text


@both
@given(text=st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_any_unicode(read, encoding, text):
    assert read("f", text.encode(encoding)) == text


@both
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", *UTF_16])
def test_one_accent_at_the_end_of_a_large_file(read, encoding):
    text = "1,428.0\n" * 200_000 + "2,café"
    assert read("f", text.encode(encoding)) == text


@both
@pytest.mark.parametrize(
    ("data", "text"),
    [
        ("naïve\n".encode() + "café\n".encode("cp1252") + "心\n".encode(), "naïve\ncafé\n心\n"),
        ("é".encode() + "é€".encode("cp1252"), "éé€"),
        (b"a\x81\x80", "a\ufffd€"),  # Windows-1252 does not define 0x81.
        ("😀 first".encode("utf-16"), "😀 first"),
    ],
)
def test_mixed_and_odd_bytes(read, data, text):
    assert read("f", data) == text


@both
@pytest.mark.parametrize("encoding", UTF_16)
@pytest.mark.parametrize("text", ["a", "ab", "a,b\n1,2\n"])
def test_cut_utf_16_is_an_error(read, encoding, text):
    with pytest.raises(FileError, match="^f: .*not valid UTF-16"):
        read("f", f"{text}cd".encode(encoding)[:-1])


def test_a_mark_and_half_a_character_is_an_error():
    with pytest.raises(FileError, match="not valid UTF-16"):
        decode("f", "a".encode("utf-16")[:-1])


def test_control_characters():
    for encoding in ("utf-8", "utf-16"):
        assert decode("f", "x\x01\x1f".encode(encoding)) == "x\x01\x1f"


def test_a_null_byte_does_not_make_a_text_utf_16():
    assert decode("f", b"one\0two\n") == "one\0two\n"


def test_a_preview_may_stop_within_a_character():
    assert preview("ab😀".encode()[:-1]) == preview("ab😀".encode("utf-16")[:-1]) == "ab"


def test_lines_are_streamed():
    stream = in_memory(b"line\n" * 1_000_000)
    assert next(lines_of("f", stream)) == (1, "line\n")
    assert stream.tell() < 100_000
