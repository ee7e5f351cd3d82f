"""Checks of arguments, and of the optional libraries that a feature needs."""

from collections.abc import Collection
from importlib.util import find_spec
from numbers import Integral

from ontokit.errors import MissingExtraError, OptionError
from ontokit.util.messages import quote, suggestion


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise OptionError(
            f"Unknown {option} {quote(value)}.{suggestion(value, choices)} "
            f"The choices are: {', '.join(choices)}."
        )


def check_integer(option: str, value: object, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{option} must be a whole number from {least} up, not {quote(value)}.")
    return int(value)


def check_seed(value: object) -> int:
    """scikit-learn and gensim take no more than 32 bits."""
    if (seed := check_integer("random_state", value, 0)) >= 1 << 32:
        raise OptionError(f"random_state must be under {1 << 32:,}, not {seed:,}.")
    return seed


def require_extra(extra: str, *modules: str) -> None:
    """Call this before the work, and before importing these optional libraries."""
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"This needs {module}, which is not installed. Get it with: "
                f'pip install "ontokit[{extra}]"'
            )
