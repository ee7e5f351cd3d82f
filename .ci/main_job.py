"""Run by .ci/install in a new environment. Any use of a socket is an error here."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import ontokit
from ontokit.cli import main


def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise RuntimeError(f"{event}{arguments}")


def run(command, status=0):
    with redirect_stdout(printed := io.StringIO()), redirect_stderr(printed):
        try:
            main(command.split())
        except SystemExit as stop:
            found = stop.code or 0
    assert found == status, printed.getvalue()
    return printed.getvalue()


sys.addaudithook(refuse_network)
package = Path(ontokit.__file__).parent
assert package.is_relative_to(Path.cwd() / "env")
assert (package / "server" / "static" / "index.html").exists()

run("embed icd9cm diagnoses.csv --column icd9_code --group-by stay -o stays.parquet")
assert ontokit.read_embedding("stays.parquet").shape == (8, 22)
assert run("sim icd9cm 428.0 413.9") == "0.343\n"
assert "390-459.99" in run("query icd9cm lowest-common-ancestors --bind a=428.0 --bind b=413.9")
Path("deaths.csv").write_text("code,died\n" + "428.0,1\n486,0\n" * 20)
for command, extra in (
    ("serve icd9cm", "serve"),
    ("plot hierarchy icd9cm 428 -o tree.png", "plot"),
    ("train icd9cm diagnoses.csv -c icd9_code --group-by stay -o model", "text"),
    ("embed icd9cm stays.parquet -c stay --scheduler local -o parts", "dask"),
    ("evaluate outcome icd9cm deaths.csv -c code --target died", "nn"),
):
    assert f'pip install "ontokit[{extra}]"' in run(command, status=1)
for name in ontokit.__all__:
    getattr(ontokit, name)
