import bz2
import gzip
import lzma

import pytest

from ontokit import FileError, LimitError
from ontokit.io.compression import open_single_file

TEXT = b"".join(b"%d,428.0\n" % number for number in range(5000))
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress]


def read(path):
    with open_single_file(path) as stream:
        return stream.read()


@pytest.mark.parametrize("name", ["a", "a.gz", "a.xz"])
@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS])
def test_the_content_decides_and_not_the_name(write, name, compress):
    assert read(write(name, compress(TEXT) + compress(TEXT))) == TEXT + TEXT


def test_a_text_may_start_like_bzip2(write):
    assert read(write("a", b"BZh,code\n")) == b"BZh,code\n"


@pytest.mark.parametrize("compress", COMPRESSORS)
@pytest.mark.parametrize("damage", [lambda data: data[:-3], lambda data: data[:40] + data[50:]])
def test_damage_is_an_error(write, compress, damage):
    with pytest.raises(FileError, match="cut short or damaged"):
        read(write("a", damage(compress(TEXT))))


def test_nesting_is_limited(write):
    thrice = gzip.compress(bz2.compress(lzma.compress(TEXT)))
    assert read(write("a", thrice)) == TEXT
    with pytest.raises(LimitError, match="over 3 times"):
        read(write("a", gzip.compress(thrice)))


@pytest.mark.parametrize("outer", [bytes, gzip.compress])
def test_expansion_is_limited(write, monkeypatch, outer):
    monkeypatch.setattr("ontokit.io.compression.FREE_BYTES", 1000)
    with pytest.raises(LimitError, match="over 500 times its size"):
        read(write("a", outer(gzip.compress(bytes(5_000_000)))))
