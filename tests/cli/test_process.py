"""Failed writes and signals, in a process of their own."""

import os
import resource
import signal
import subprocess
import sys

import pytest

from ontokit import FileError, OntokitWarning
from ontokit.io.files import atomic_write


def command(body):
    """A process in which ``ontokit measures`` runs this body."""
    script = (
        "import signal, sys, time, ontokit.cli, ontokit.cli.similarity as module\n"
        f"def measures():\n    {body}\n"
        "module.measures = measures; sys.argv[1:] = ['measures']; ontokit.cli.main()"
    )
    return [sys.executable, "-c", script]


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("size", [200, 200_000])
def test_a_full_disk_under_standard_output_is_one_line_of_error(tmp_path, unbuffered, size):
    with (tmp_path / "out").open("wb") as out:
        done = subprocess.run(
            command(f"sys.stdout.write('x' * {size})"),
            stdout=out,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )
    assert done.stderr == "error: standard output: cannot be written: File too large.\n"
    assert done.returncode == 1


def test_a_reader_that_leaves_early_causes_no_message():
    arguments = command("sys.stdout.write('x' * 10**6)")
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 1


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
@pytest.mark.parametrize(
    "body",
    [
        "type('A', (), {'__del__': lambda _: SEND})(); time.sleep(5); print('went on')",
        "try: SEND\n    except BaseException: pass",
        "try: SEND\n    except BaseException: raise RuntimeError('Query interrupted')",
    ],
    ids=["in a finaliser", "swallowed", "replaced"],
)
def test_a_signal_decides_the_exit_status(name, body):
    number = getattr(signal, name)
    done = subprocess.run(
        command(body.replace("SEND", f"signal.raise_signal(signal.{name})")),
        capture_output=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    assert (done.returncode, done.stdout, done.stderr.strip()) == (128 + number, b"", b"")


def test_a_rerun_removes_what_a_killed_run_left(tmp_path):
    script = (
        "import os, sys; from ontokit.io.files import atomic_write\n"
        "with atomic_write(sys.argv[1]): os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "a[1].npy"])
    (left,) = tmp_path.iterdir()
    with pytest.warns(OntokitWarning, match="killed"), atomic_write(tmp_path / "a[1].npy"):
        assert not left.exists()


def test_the_draft_of_a_living_run_is_kept(tmp_path):
    with atomic_write(tmp_path / "a") as first:
        first.write(b"first")
        with atomic_write(tmp_path / "a") as second:
            second.write(b"second")
    assert (tmp_path / "a").read_bytes() == b"first"


def test_the_output_is_not_blamed_for_another_file(tmp_path):
    with pytest.raises(FileError, match="/other: No such file"), atomic_write(tmp_path / "a"):
        (tmp_path / "other").read_bytes()
