"""Finding the data that ships with the package."""

from pathlib import Path


def package_data(name: str) -> Path:
    """The path of ``ontologies`` or ``queries``: in the package if installed, else next to it."""
    package = Path(__file__).parents[1]
    return package / name if (package / name).is_dir() else package.parent / name
