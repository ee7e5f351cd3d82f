"""Arguments that several commands share."""

from __future__ import annotations

import functools
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, is_dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_type_hints

import typer

from ontokit.errors import OptionError
from ontokit.terminologies.catalogue import FAMILIES, VERSION_COLUMN
from ontokit.util.checks import check_integer

if TYPE_CHECKING:
    import pandas as pd

    from ontokit.ontology import Ontology
    from ontokit.poset import Poset


def say(message: str) -> None:
    print(message, file=sys.stderr)


def option(help: str, *names: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar)


def assignments(texts: list[str] | None) -> dict[str, str]:
    """``NAME=VALUE`` options as a dict."""
    for text in texts or []:
        if "=" not in text:
            raise OptionError(f"Expected NAME=VALUE, not {text!r}.")
    return dict(text.split("=", 1) for text in texts or [])


def loading(help: str, metavar: str | None = None) -> Any:
    return option(help, metavar=metavar)


def argument(help: str, metavar: str) -> Any:
    return typer.Argument(help=help, metavar=metavar, show_default=False)


def check_paths(inputs: Iterable[str | None], outputs: Iterable[str | None]) -> None:
    """Refuse, before the work, an output that cannot be written or would replace another file."""
    from ontokit.io.files import check_writable

    taken = {os.path.realpath(path) for path in inputs if path}
    for path in filter(None, outputs):
        if (target := str(check_writable(path))) in taken:
            raise OptionError(f"{path}: is named twice, and would be overwritten. Choose another.")
        taken.add(target)


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take dataclasses, whose fields typer sees as the command's own parameters."""
    own = inspect.signature(command, eval_str=True).parameters
    groups: dict[str, Any] = {n: p.annotation for n, p in own.items() if is_dataclass(p.annotation)}
    parameters = []
    for name, parameter in own.items():
        if name not in groups:
            parameters.append(parameter)
            continue
        hints = get_type_hints(groups[name], include_extras=True)
        members = inspect.signature(groups[name]).parameters.values()
        parameters += [member.replace(annotation=hints[member.name]) for member in members]
    # In --help, how the source is loaded comes last.
    last = {field.name for field in fields(Source)} - {"source"}
    parameters.sort(key=lambda parameter: parameter.name in last)

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


@dataclass
class Source:
    source: Annotated[
        str, argument("A built-in name such as icd9cm, a file, a folder, or a URL.", "SOURCE")
    ]
    also: Annotated[
        list[str] | None, loading("A further file of the same ontology. Repeatable.", "SOURCE")
    ] = None
    root: Annotated[
        list[str] | None, loading("Keep what lies below this concept. Repeatable.", "CONCEPT")
    ] = None
    concepts: Annotated[
        list[str] | None, loading("Keep what lies above this concept. Repeatable.", "CONCEPT")
    ] = None
    relations: Annotated[
        list[str] | None, loading("Also follow this relation, such as part_of. Repeatable.", "NAME")
    ] = None
    ids: Annotated[Literal["short", "iri"], loading("Name concepts by code or by IRI.")] = "short"
    language: Annotated[str, loading("The language of labels.", "TAG")] = "en"
    pos: Annotated[str | None, loading("A WordNet's noun (the default) or verb.", "NAME")] = None
    reduce: Annotated[bool, option("Drop edges that others imply.", "--reduce")] = False
    vocabulary: Annotated[str | None, loading("owl, skos, mesh, wikidata or wordnet.", "NAME")] = (
        None
    )
    predicate: Annotated[str | None, loading("The predicate from child to parent.", "IRI")] = None
    edge_query: Annotated[
        str | None, loading("SPARQL, or a file of it, that selects ?child ?parent.", "QUERY")
    ] = None
    graph: Annotated[str | None, loading("Read only this named graph.", "IRI")] = None
    scheme: Annotated[str | None, loading("Keep only this SKOS scheme.", "IRI")] = None
    no_imports: Annotated[bool, option("Read no owl:imports.", "--no-imports")] = False
    reason: Annotated[bool, option("Add what HermiT infers. Needs Java.", "--reason")] = False
    layout: Annotated[
        str | None, loading("A table's: parents, levels, paths or prefixes.", "NAME")
    ] = None
    id_column: Annotated[str | None, loading("A hierarchy table's ids.", "NAME")] = None
    parent_column: Annotated[str | None, loading("Its parents.", "NAME")] = None
    label_column: Annotated[str | None, loading("Its labels.", "NAME")] = None
    level_columns: Annotated[
        list[str] | None, loading("Its levels, as a,b,c or first..last.", "NAMES")
    ] = None
    path_column: Annotated[str | None, loading("Its paths, such as A > B > C.", "NAME")] = None
    same_label: Annotated[
        Literal["merge", "separate"] | None, loading("What a label at several places is.")
    ] = None
    root_count: Annotated[
        int | None, loading("With --concepts, the whole's number of roots.", "N")
    ] = None
    max_depth: Annotated[
        int | None, loading("With --concepts, the whole's greatest depth.", "N")
    ] = None
    timeout: Annotated[
        float, loading("Wait so long for a URL. ONTOKIT_AUTH holds any credentials.", "SECONDS")
    ] = 60
    max_age: Annotated[
        float | None, loading("Use a URL's earlier answer, up to this age.", "SECONDS")
    ] = None
    no_cache: Annotated[bool, option("Neither read nor write the cache.", "--no-cache")] = False

    def by_version(self) -> dict[str, Poset] | None:
        """The posets, if SOURCE is ``icd`` or such as ``9=icd9cm,10=my.owl``."""
        parts = [re.fullmatch(r"([\w.-]+)=(.+)", part) for part in self.source.split(",")]
        if os.path.exists(self.source) or not (all(parts) or self.source in FAMILIES):  # noqa: PTH110
            return None
        sources = {part[1]: part[2] for part in parts if part} or FAMILIES[self.source]
        return {key: replace(self, source=name).load().poset for key, name in sources.items()}

    def load(self) -> Ontology:
        from ontokit.ontology import load

        options = dict(vars(self))
        sources = [options.pop("source"), *(options.pop("also") or [])]
        options |= {name: not options.pop(f"no_{name}") for name in ("cache", "imports")}
        return load(sources, **options)


@dataclass
class Versions:
    version_column: Annotated[
        str | None,
        option(
            "Each row's version (icd_version). SOURCE is then icd, or such as 9=icd9cm,10=my.owl.",
            metavar="NAME",
        ),
    ] = None
    map_to: Annotated[
        str | None, option("Map ICD codes to this version, 9 or 10.", metavar="VERSION")
    ] = None

    def sources(self, source: Source) -> dict[str, Poset] | None:
        if (posets := source.by_version()) is None and (self.version_column or self.map_to):
            raise OptionError("--version-column and --map-to need icd as SOURCE, or 9=A,10=B.")
        return posets

    @property
    def column(self) -> str:
        return self.version_column or VERSION_COLUMN


@dataclass
class Cluster:
    scheduler: Annotated[
        str | None,
        option(
            "Run on Dask, at this address or local. TABLE and the output are then Parquet folders.",
            metavar="ADDRESS",
        ),
    ] = None
    partition_rows: Annotated[
        int | None, option("With --scheduler, the rows in each task (250,000).", metavar="N")
    ] = None

    def __post_init__(self) -> None:
        if self.partition_rows is not None and not self.scheduler:
            raise OptionError("--partition-rows goes with --scheduler.")
        if self.partition_rows is not None:
            check_integer("--partition-rows", self.partition_rows)

    def check(self, table: str | None, output: str | None, *others: str | None) -> None:
        """``others`` are further files that the command reads or writes."""
        if not table or not output:
            raise OptionError("--scheduler needs a TABLE and --output.")
        folder = Path(output).expanduser().resolve()
        for name in filter(None, (table, *others)):
            path = Path(name).expanduser().resolve()
            # As a pattern, it must not take in the output, or a folder above that.
            is_matched = all(map(fnmatchcase, (folder / "part-0.parquet").parts, path.parts))
            is_matched = is_matched and len(path.parts) <= len(folder.parts) + 1
            if is_matched or folder.is_relative_to(path) or path.is_relative_to(folder):
                raise OptionError(f"{output}: must lie apart from {name}. Choose another.")


@dataclass
class Output:
    output: Annotated[
        str | None,
        option(
            "Write a .csv, .tsv, .parquet, .xlsx or .json file.", "--output", "-o", metavar="FILE"
        ),
    ] = None
    format: Annotated[
        Literal["table", "csv", "tsv", "json"] | None,
        option("How to print. The default is a table on a terminal, and CSV in a pipe."),
    ] = None

    def check(self, *inputs: str | None) -> None:
        from ontokit.io.tables import table_format

        if self.output and self.format:
            raise OptionError("--format is for printing. With --output, the extension decides.")
        if self.output:
            table_format(self.output)
        check_paths(inputs, [self.output])

    def send(self, frame: pd.DataFrame) -> None:
        from ontokit.io.tables import print_table, write_table

        if self.output:
            write_table(frame, self.output)
        else:
            print_table(frame, self.format)
