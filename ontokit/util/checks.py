"""Checks of arguments, and of the optional libraries that a feature needs."""

from collections.abc import Collection
from importlib.util import find_spec
from numbers import Integral

from ontokit.errors import MissingExtraError, OptionError
from ontokit.util.messages import quote, suggestion


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    """Raise an OptionError, with near matches and all choices, unless ``value`` is a choice."""
    if not isinstance(value, str) or value not in choices:
        raise OptionError(
            f"Unknown {option} {quote(value)}.{suggestion(value, choices)} "
            f"The choices are: {', '.join(choices)}."
        )


def check_integer(option: str, value: object, least: int = 1) -> int:
    """Return ``value`` as an int. Raise an OptionError unless it is an integer >= ``least``."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise OptionError(f"{option} must be a whole number from {least} up, not {quote(value)}.")
    return int(value)


def check_seed(value: object) -> int:
    """Validate a ``random_state``. scikit-learn and gensim accept no more than 32 bits."""
    if (seed := check_integer("random_state", value, 0)) >= 1 << 32:
        raise OptionError(f"random_state must be under {1 << 32:,}, not {seed:,}.")
    return seed


def require_extra(extra: str, *modules: str) -> None:
    """Raise an error that names the extra to install, unless these modules are available.

    Call it before any long work, and before importing the modules.
    """
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"This needs {module}, which is not installed. Get it with: "
                f'pip install "ontokit[{extra}]"'
            )
