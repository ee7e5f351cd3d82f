"""Finding and reading NLTK's data packages without importing NLTK, which takes seconds."""

import os
import sys
import zipfile
import zlib
from pathlib import Path

from ontokit.errors import FileError
from ontokit.io.files import expand_home


def _folders() -> list[Path]:
    """The directories that NLTK searches for data, in the same order."""
    folders = [*os.environ.get("NLTK_DATA", "").split(os.pathsep)]
    folders += map(str, getattr(sys.modules.get("nltk.data"), "path", ()))
    homes = ["~", sys.prefix, f"{sys.prefix}/share", f"{sys.prefix}/lib"]
    if os.name == "nt":
        homes += [os.environ.get("APPDATA", "C:/"), "C:/", "D:/", "E:/"]
    else:
        homes += ["/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib"]
    folders += [f"{home}/nltk_data" for home in homes]
    return [expand_home(folder) for folder in folders if folder]


def find_package(name: str) -> Path | None:
    """The directory or zip file of an NLTK corpus, or None if it is not installed."""
    paths = (top / "corpora" / f"{name}{end}" for top in _folders() for end in ("", ".zip"))
    return next(filter(os.path.exists, paths), None)


def download_command(name: str) -> str:
    """The shell command that installs an NLTK data package."""
    return f"python -m nltk.downloader {name}"


def need_package(name: str) -> Path:
    """As ``find_package``, but a missing package is an error that says how to install it."""
    if package := find_package(name):
        return package
    raise FileError(
        f"NLTK's data package {name} is not installed, or NLTK_DATA does not name its folder. "
        f"Get it with: {download_command(name)}"
    )


def read_member(package: Path, member: str) -> bytes:
    """The bytes of one file in a data package, which is a directory or a zip file."""
    try:
        if package.is_dir():
            return (package / member).read_bytes()
        with zipfile.ZipFile(package) as archive:
            return archive.read(f"{package.stem}/{member}")
    except (OSError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        advice = f"Delete it, and get it again with: {download_command(package.stem)}"
        raise FileError(f"{package}: cannot read {member} ({error}). {advice}") from None
