"""Declare an option once, with its type, default, choices and help.

A declaration stands where a default would, in a function or in an ``OptionGroup``::

    seeds: int = option("Number of runs.", default=5)

The checks, the documentation and the command line's flags are all derived from it.
"""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, ClassVar, Self, dataclass_transform, get_args, get_origin

REQUIRED = ...


@dataclass(frozen=True)
class Declaration:
    """One option or positional argument.

    Without a ``default``, the type decides: None if the type allows it, False for ``bool``, an
    empty tuple for a ``Sequence``, and otherwise the option is required.
    """

    help: str
    metavar: str = ""  # What stands for the value in --help, such as FILE.
    default: Any = None
    choices: Collection[str] = ()
    heading: str = ""  # The section of --help. The group's heading is used if this is empty.
    is_rare: bool = False  # Only --help-all shows it.
    is_argument: bool = False
    is_secret: bool = False  # It is left out of repr, and has no flag.
    hint: Any = str

    @property
    def is_list(self) -> bool:
        return get_origin(self.hint) is Sequence

    @property
    def value_type(self) -> Any:
        """The type of one value: ``int`` for ``int``, ``int | None`` and ``Sequence[int]``."""
        return next(iter(get_args(self.hint)), self.hint)

    def completed(self, hint: Any, heading: str) -> Self:
        """A copy with its type, its heading, and the default that the type implies."""
        default = self.default
        if default is None and type(None) not in get_args(hint):
            default = {bool: False, Sequence: ()}.get(get_origin(hint) or hint, REQUIRED)
        return replace(self, hint=hint, default=default, heading=self.heading or heading)


# These return Any, so that a type checker accepts them as a default of any type.
option: Callable[..., Any] = Declaration
rare: Callable[..., Any] = partial(Declaration, is_rare=True)
argument: Callable[..., Any] = partial(Declaration, is_argument=True, heading="Arguments")


@dataclass_transform(frozen_default=True)
class OptionGroup:
    """Base of frozen dataclasses whose fields are declared options, shown under one heading."""

    declarations: ClassVar[Mapping[str, Declaration]]

    def __init_subclass__(cls, heading: str) -> None:
        hints = inspect.get_annotations(cls, eval_str=True)
        cls.declarations = {n: vars(cls)[n].completed(hint, heading) for n, hint in hints.items()}
        for name, declared in cls.declarations.items():
            setattr(cls, name, field(default=declared.default, repr=not declared.is_secret))
        dataclass(frozen=True)(cls)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        return {n: v for n, v in vars(self).items() if v != self.declarations[n].default}
