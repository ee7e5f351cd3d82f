import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

import ontokit
from ontokit.cli import main
from tests.helpers import PREFIXES, REPOSITORY
from tests.words.samples import write_wordnet

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "seeded"))


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets, which are not part of the repository."""
    folder = Path(os.environ.get("ONTOKIT_DATA", REPOSITORY.parent / "shared" / "data"))
    if not folder.is_dir():
        lacking(f"needs the data sets in {folder}; set ONTOKIT_DATA")
    return folder.resolve()


@pytest.fixture(scope="session")
def java():
    if not shutil.which("java"):
        lacking("needs Java, for HermiT")


def lacking(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture(scope="session")
def icd():
    return ontokit.load("icd9cm")


@pytest.fixture(scope="session")
def wordnet(data):
    """The real WordNet. From here on NLTK_DATA names its folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NLTK_DATA", str(data / "words" / "nltk_data"))
        yield ontokit.load("wordnet")


@pytest.fixture
def small_wordnet(tmp_path, monkeypatch):
    """A made-up WordNet, as the only NLTK data there is."""
    write_wordnet(tmp_path / "nltk_data")
    monkeypatch.setattr("ontokit.io.nltk_data._folders", lambda: [tmp_path / "nltk_data"])
    return ontokit.load("wordnet")


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def turtle(write):
    """Load a few lines of Turtle."""
    return lambda text, **options: ontokit.load(write("given.ttl", PREFIXES + text), **options)


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the command line in this process, in the test's folder."""
    monkeypatch.chdir(tmp_path)

    def cli(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return Run(stop.value.code or 0, *capsys.readouterr())

    return cli
