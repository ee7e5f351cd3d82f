"""NLTK's data packages on disk. Importing NLTK takes seconds, so they are found without it."""

import os
import sys
import zipfile
import zlib
from pathlib import Path

from ontokit.errors import FileError


def _folders() -> list[Path]:
    """Where NLTK looks, in its order."""
    folders = [*os.environ.get("NLTK_DATA", "").split(os.pathsep)]
    folders += map(str, getattr(sys.modules.get("nltk.data"), "path", ()))
    homes = ["~", sys.prefix, f"{sys.prefix}/share", f"{sys.prefix}/lib"]
    if os.name == "nt":
        homes += [os.environ.get("APPDATA", "C:/"), "C:/", "D:/", "E:/"]
    else:
        homes += ["/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib"]
    folders += [f"{home}/nltk_data" for home in homes]
    return [Path(os.path.expanduser(folder)) for folder in folders if folder]  # noqa: PTH111


def find_package(name: str) -> Path | None:
    """The folder or the zip file of a corpus."""
    places = (top / "corpora" / f"{name}{end}" for top in _folders() for end in ("", ".zip"))
    return next(filter(os.path.exists, places), None)


def download_command(name: str) -> str:
    return f"python -m nltk.downloader {name}"


def need_package(name: str) -> Path:
    if package := find_package(name):
        return package
    raise FileError(
        f"NLTK's data package {name} is not installed, or NLTK_DATA does not name its folder. "
        f"Get it with: {download_command(name)}"
    )


def read_member(package: Path, member: str) -> bytes:
    try:
        if package.is_dir():
            return (package / member).read_bytes()
        with zipfile.ZipFile(package) as archive:
            return archive.read(f"{package.stem}/{member}")
    except (OSError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise FileError(
            f"{package}: cannot read {member} ({error}). Delete it, and get it again with: "
            f"{download_command(package.stem)}"
        ) from None
