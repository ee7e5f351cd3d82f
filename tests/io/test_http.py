import pytest

from ontokit.io.http import without_credentials


@pytest.mark.parametrize("password", ["s3cret", "", "p@ss", "a:b", "a/b", "a#b?c", "a b", "%40"])
@pytest.mark.parametrize("scheme", ["https", "s3", "zip::ftp"])
def test_credentials_are_stripped(scheme, password):
    url = f"{scheme}://ann:{password}@example.org:81/x.ttl?v=1"
    assert without_credentials(url) == f"{scheme}://example.org:81/x.ttl?v=1"


@pytest.mark.parametrize(
    "text", ["ann:b@c.csv", "http://example.org:81/@ann/x", "http://[::1]/x?to=a@b", "icd9cm"]
)
def test_text_without_credentials_stays(text):
    assert without_credentials(text) == text
