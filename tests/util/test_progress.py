import io

from ontokit.util.progress import progress


def test_a_notebook_sees_a_percentage(monkeypatch):
    stream = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})()
    monkeypatch.setattr("sys.stderr", stream)
    with progress("Work", 4) as advance, progress("Inner", 2) as inner:
        advance(1)
        inner(1)
    assert [text.strip() for text in stream.getvalue().split("\r")] == [
        "",
        "Work: 0%",
        "Work: 25%",
        "",
        "",
    ]
