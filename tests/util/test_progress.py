import io
import os
import subprocess
import sys
import time

import pytest

from ontokit.util.progress import progress, with_progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_shows_only_the_outermost_bar(monkeypatch):
    monkeypatch.setattr("sys.stderr", stream := Terminal())
    with progress("Work", 4) as advance, progress("Inner", 2) as inner:
        time.sleep(0.2)  # tqdm redraws at most ten times a second.
        advance(1)
        inner(1)
    with progress("Next", 1):
        pass
    shown = [text.partition("|")[0].split() for text in stream.getvalue().split("\r")]
    assert list(filter(None, shown)) == [["Work:", "0%"], ["Work:", "25%"], ["Next:", "0%"]]


def test_a_late_bar_counts_the_steps_before_it(monkeypatch):
    monkeypatch.setattr("sys.stderr", stream := Terminal())
    with progress("Work", 4, delay=0.5) as advance:
        advance(1)
        time.sleep(0.5)
        advance(2)
    assert "Work:  75%" in stream.getvalue()
    assert "Work:   0%" not in stream.getvalue()


def test_a_pipe_gets_nothing(capsys):
    with progress("Work", 4) as advance:
        advance(4)
    assert list(with_progress("ab", 2, "Work")) == ["a", "b"]
    assert capsys.readouterr() == ("", "")


def test_quick_work_on_a_terminal_does_not_import_tqdm():
    script = """
import io, sys
from ontokit.util.progress import progress
sys.stderr = type("Terminal", (io.StringIO,), {"isatty": lambda self: True})()
with progress("Work", 4, delay=60) as advance:
    advance(4)
print("tqdm" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_a_stream_like_a_notebooks_gets_a_bar(monkeypatch):
    stream = type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})()
    monkeypatch.setattr("sys.stderr", stream)
    with progress("Work", 4):
        assert "Work:   0%" in stream.getvalue()


def test_a_real_notebook_kernel_shows_a_bar_and_no_warning(tmp_path):
    pytest.importorskip("ipykernel")
    from jupyter_client import KernelManager

    cell = """
import time
from ontokit.util.progress import progress
with progress("Work", 4) as advance:
    time.sleep(0.2)
    advance(1)"""
    manager = KernelManager(connection_file=str(tmp_path / "kernel.json"))
    manager.start_kernel(env=os.environ | {"IPYTHONDIR": str(tmp_path)})
    client, messages = manager.client(), []
    try:
        client.start_channels()
        client.wait_for_ready(120)
        client.execute_interactive(cell, output_hook=messages.append, timeout=120)
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)
    shown = str([m["content"] for m in messages if m["msg_type"] in ("stream", "display_data")])
    assert "Work:   0%" in shown
    assert "Warning" not in shown
