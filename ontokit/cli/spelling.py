"""Rewrite the options that a message names, from Python's spelling to the command's flags.

The library's messages are written once, for Python: ``Pass across_roots="zero".``
"""

import re
from collections.abc import Mapping
from contextvars import ContextVar

# The flag of each parameter of the command that is running.
running_flags: ContextVar[Mapping[str, str]] = ContextVar("running_flags")

# Advice that is no option in Python: the option that the command needs, and its wording there.
_ADVICE = {
    "make it a null.": ("missing", "name it with --missing."),
    "Give concepts as a list.": ("branch", "Give concepts with --branch."),
    "or WordSimilarity.": ("words", "or --words."),
    "Read a Parquet folder with Dask.": ("scheduler", "Read a Parquet folder with --scheduler."),
}
_QUOTED_OR_OPTION = re.compile(
    r"""(?<![\w=])(?:'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*")  # A user's value, left as it is.
    | (?<![^\s(])(?P<name>[a-z_]+)=
      (?: "(?P<text>[^"\n]*)" | \{['"](?P<key>\w+)['"]:\ \.\.\.\} | (?P<word>\w+(?:\.\d+)?) )?
      (?=[.,;:?)]*(?:\s|$))""",
    re.VERBOSE,
)


def as_flags(message: str) -> str:
    """The message, with each option that the running command has spelt as its flag."""
    flags = running_flags.get({})
    for advice, (option, wording) in _ADVICE.items():
        if option in flags:
            message = message.replace(advice, wording)

    def rewrite(found: re.Match[str]) -> str:
        name, word = found["name"] or "", found["word"]
        if word == "False":
            return flags.get(f"no_{name}", found[0])
        # A repeatable flag has the singular name: weights= is --weight.
        flag = flags.get(name) or flags.get(name.removesuffix("s"))
        if flag is None or word == "None":
            return found[0]
        value = f"{found['key']}=..." if found["key"] else found["text"] or word
        if value in (None, "True"):
            return flag
        return f"{flag} {value}" if re.fullmatch(r"[\w.:/=+-]+", value) else f'{flag} "{value}"'

    return _QUOTED_OR_OPTION.sub(rewrite, message)
