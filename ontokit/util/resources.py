"""Finding the data that ships with the package."""

from pathlib import Path


def package_data(folder: str) -> Path:
    """``ontologies`` or ``queries``: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder
