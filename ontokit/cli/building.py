"""Build a typer command from a function whose parameters are declarations and option groups."""

import inspect
from collections.abc import Callable
from typing import Any, Literal

import typer

from ontokit.cli.help import HelpCommand
from ontokit.cli.spelling import running_flags
from ontokit.util.declarations import REQUIRED, Declaration

# A parameter's flag is its name, as --group-by for group_by. These differ, in every command.
FLAGS = {
    "as_json": ["--json"],
    "column": ["--column", "-c"],
    "k": ["-k", "--k"],
    "measure": ["--measure", "-m"],
    "output": ["--output", "-o"],
    "row_id": ["--id"],
}
_KEYWORDS = {"row_id": "id"}  # Where the library's argument has another name.
METAVARS = {str: "NAME", int: "N", float: "NUMBER"}


def add_command(app: typer.Typer, function: Callable[..., None], heading: str) -> None:
    """Add a function as a command, listed under ``heading``.

    A parameter without a default is a group: a class that has ``declarations``, and takes their
    values as keywords. Its options become the command's, and the function gets an instance.
    """
    groups, declarations = {}, {}
    for name, parameter in inspect.signature(function, eval_str=True).parameters.items():
        if parameter.default is parameter.empty:
            groups[name] = parameter.annotation
            declarations.update(parameter.annotation.declarations)
        else:
            declarations[name] = parameter.default.completed(parameter.annotation, "Options")

    def run(**parsed: Any) -> None:
        options = [name for name, declared in declarations.items() if not declared.is_argument]
        running_flags.set({_KEYWORDS.get(name, name): _flags(name)[0] for name in options})
        values = {n: declarations[n].default if v is None else v for n, v in parsed.items()}
        made = {n: g(**{key: values.pop(key) for key in g.declarations}) for n, g in groups.items()}
        function(**made, **values)

    parameters = [_parameter(name, declared) for name, declared in declarations.items()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    name = function.__name__.replace("_", "-")
    app.command(name, cls=HelpCommand, help=function.__doc__, rich_help_panel=heading)(run)


def _flags(name: str) -> list[str]:
    return FLAGS.get(name, ["--" + name.replace("_", "-")])


def _parameter(name: str, declared: Declaration) -> inspect.Parameter:
    """A declaration in the form that typer reads."""
    hint, default = declared.value_type, declared.default
    metavar = declared.metavar or "|".join(declared.choices) or METAVARS.get(hint)
    # With a metavar, choices are only listed, and the library checks the value.
    if declared.choices and not declared.metavar:
        hint = Literal[tuple(declared.choices)]
    if declared.is_list:
        hint, default = list[hint], None  # type: ignore[valid-type]
    shown: Any = {"help": _help(declared), "metavar": metavar, "rich_help_panel": declared.heading}
    if declared.is_argument:
        info = typer.Argument(default, **shown)
    else:
        info = typer.Option(default, *_flags(name), hidden=declared.is_rare, **shown)
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=info, annotation=hint | None)


def _help(declared: Declaration) -> str:
    """The declared help, followed by what the declaration's other fields say."""
    text = declared.help
    if declared.choices and declared.metavar:
        text += f" One of: {', '.join(declared.choices)}."
    if declared.is_argument or declared.value_type is bool or declared.default is None:
        return text
    if declared.is_list:
        return f"{text} Repeatable."
    if declared.default is REQUIRED:
        return f"{text} Required."
    return f"{text} Default: {declared.default}."
