"""Create and save figures, without a window or pyplot's global state."""

from __future__ import annotations

import io
from functools import partial
from typing import Any

from ontokit.io.files import StrPath, atomic_write
from ontokit.io.tables import table_format
from ontokit.util.checks import require_extra

FORMATS = (".png", ".svg", ".pdf")


def check_picture(path: StrPath) -> None:
    """Check, before any long work, that matplotlib is installed and can write this format."""
    require_extra("plot", "matplotlib")
    table_format(path, FORMATS)


def new_figure(width: float, height: float) -> Any:
    """An empty matplotlib Figure of this size in inches."""
    require_extra("plot", "matplotlib")
    from matplotlib.figure import Figure

    figure = Figure((width, height), dpi=130, layout="constrained")
    figure._repr_png_ = partial(_png, figure)  # Jupyter shows it even if pyplot was never used.
    return figure


def _png(figure: Any) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png")
    return buffer.getvalue()


def plain(text: str, most: int = 60) -> str:
    """A user's text, shortened, and safe from being read as TeX."""
    text = " ".join(text.split())
    return (text if len(text) <= most else text[: most - 1] + "\u2026").replace("$", r"\$")


def captioned(concept: str, label: str, most: int) -> str:
    """The text "id: label" in at most ``most`` characters; only the id if it is the label."""
    return plain(concept if label == concept else f"{concept}: {label}", most)


def save_figure(figure: Any, path: StrPath) -> None:
    """Write a figure as PNG, SVG or PDF, by the path's extension."""
    kind = table_format(path, FORMATS)[1:]
    with atomic_write(path) as stream:
        figure.savefig(stream, format=kind)
