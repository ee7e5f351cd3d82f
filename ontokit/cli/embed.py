"""ontokit embed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from ontokit.cli.common import (
    Cluster,
    Source,
    Versions,
    argument,
    check_paths,
    grouped,
    option,
    say,
)
from ontokit.cli.link import RestoreZeros
from ontokit.cli.scoring import Measure, Scoring
from ontokit.embedding.compressors import COMPRESSORS
from ontokit.embedding.featurizers import AGGREGATES, METHODS, SPARSE_MEASURES
from ontokit.errors import FileError, OptionError
from ontokit.util.messages import plural, warn

if TYPE_CHECKING:
    from ontokit.embedding.encoder import HierarchyEncoder


@dataclass
class Features:
    """What a saved encoder fixes."""

    method: Annotated[
        Literal[*METHODS] | None,  # type: ignore[valid-type]
        option("similarity (the default) is dense; ancestors is sparse, best written as .npz."),
    ] = None
    pool: Annotated[bool | None, option("Take all columns as one list of codes.", "--pool")] = None
    aggregate: Annotated[
        Literal[*AGGREGATES] | None,  # type: ignore[valid-type]
        option("How a list's vectors combine (max)."),
    ] = None
    one_hot: Annotated[
        bool | None, option("With ancestors, add a 0/1 column for each code.", "--one-hot")
    ] = None
    min_frequency: Annotated[
        float | None,
        option("Keep features that this many rows, or this share, support.", metavar="N"),
    ] = None
    dim: Annotated[
        int | None,
        option("Compress to this many columns. For concepts the default is 256.", metavar="N"),
    ] = None
    compression: Annotated[
        Literal[*COMPRESSORS] | None,  # type: ignore[valid-type]
        option("How --dim compresses (random)."),
    ] = None
    random_state: Annotated[int | None, option("The seed of the compression (0).", metavar="N")] = (
        None
    )


@dataclass
class Cells:
    """How cells are linked, which may differ from file to file."""

    on_unmatched: Annotated[
        Literal["error", "ancestor", "ignore"] | None,
        option("What to do with a value that links to no concept (error)."),
    ] = None
    delimiter: Annotated[
        str | None,
        option("What parts several codes in one cell, if it is not plain.", metavar="TEXT"),
    ] = None
    restore_zeros: RestoreZeros = False


def _given(*groups: object) -> dict[str, Any]:
    values = {name: value for group in groups for name, value in vars(group).items()}
    return {
        name: value for name, value in values.items() if value is not None and value is not False
    }


@grouped
def embed(
    source: Source,
    *,
    output: Annotated[
        str,
        option(
            "A .parquet, .csv, .npz, .npy, or word2vec .txt or .vec file.",
            "--output",
            "-o",
            metavar="FILE",
        ),
    ],
    table: Annotated[
        str | None,
        argument(
            "A CSV, TSV, xlsx or Parquet file. Without one, each concept gets a row.", "TABLE"
        ),
    ] = None,
    more_columns: Annotated[
        list[str] | None, argument("More columns, after --column.", "NAME")
    ] = None,
    column: Annotated[
        list[str] | None,
        option(
            "A column of codes. Repeat it, or write a,b or dx01..dx15 or 'dx*'.",
            "--column",
            "-c",
            metavar="NAME",
        ),
    ] = None,
    group_by: Annotated[
        str | None, option("Make one row for each value of this column.", metavar="KEY")
    ] = None,
    row_id: Annotated[
        str | None,
        option(
            "The column that names the rows. Otherwise they count from 0.", "--id", metavar="KEY"
        ),
    ] = None,
    features: Features,
    measure: Measure,
    scoring: Scoring,
    cells: Cells,
    versions: Versions,
    cluster: Cluster,
    missing: Annotated[
        list[str] | None,
        option("Text that marks an empty cell, such as NA. Repeatable.", metavar="TEXT"),
    ] = None,
    save_encoder: Annotated[str | None, option("Save the fitted encoder.", metavar="FILE")] = None,
    encoder: Annotated[
        str | None, option("Use a saved encoder, to get the same columns again.", metavar="FILE")
    ] = None,
) -> None:
    """Write features for the rows of a table, for groups of rows, or for every concept.

    \b
    Examples:
      ontokit embed icd9cm examples/diagnoses.csv -c icd9_code --group-by stay -o stays.parquet
      ontokit embed icd9cm --dim 64 -o concepts.npz
    """
    if group_by and row_id:
        raise OptionError("Give --group-by or --id, not both.")
    if table is None and (column or group_by or row_id or missing):
        raise OptionError("--column, --group-by, --id and --missing need a TABLE.")
    if more_columns and not column:
        raise OptionError(f"Unexpected argument {more_columns[0]!r}. Name columns with --column.")
    if table and not column and not encoder:
        raise OptionError("Name the column of codes with --column.")
    if features.compression and table and not (features.dim or encoder):
        raise OptionError("--compression needs --dim.")
    check_paths(
        [source.source, table, encoder, scoring.vectors, *measure.files],
        [save_encoder, *([] if cluster.scheduler else [output, f"{output}.json"])],
    )

    from ontokit.batch.embed import embed_concepts, embed_table
    from ontokit.embedding.encoder_files import write_encoder
    from ontokit.io.exports import export_format

    run: Any = embed_table
    if cluster.scheduler:
        from ontokit.batch.embed_cluster import embed_on_cluster

        cluster.check(table, output, save_encoder)
        run = partial(embed_on_cluster, **vars(cluster))
    else:
        export_format(output)
    if encoder:
        transformer = _saved(encoder, source, _given(features, measure, scoring, versions))
    else:
        transformer = _new(source, features, measure, scoring, versions, table is None)
    transformer.set_params(**_given(cells))

    if table is None:
        rows = embed_concepts(transformer, output)
    else:
        columns = [*(column or []), *(more_columns or [])]
        key = group_by or row_id
        found, rows_read, written = run(
            transformer,
            table,
            columns,
            output,
            key=key,
            grouped=bool(group_by),
            missing=missing or [],
        )
        rows = written.rows
        if found not in (columns, [*columns, transformer.version_column]):
            say(f"Read the columns {', '.join(found)}.")
        codes = f"{written.codes.linked:,} of {plural(written.codes.codes, 'code')}"
        say(f"Linked {codes} in {plural(rows_read, 'row')}.")
        if written.empty_rows:
            say(f"Rows of the output with no code, and so all zeros: {written.empty_rows:,}.")
    width = len(transformer.features_)
    say(f"Wrote {plural(rows, 'row')} of {plural(width, 'feature')} to {output}.")
    if save_encoder:
        write_encoder(transformer, save_encoder)


def _new(
    source: Source,
    features: Features,
    measure: Measure,
    scoring: Scoring,
    versions: Versions,
    for_concepts: bool,
) -> HierarchyEncoder:
    from ontokit.embedding.concepts import DEFAULT_DIM
    from ontokit.embedding.encoder import HierarchyEncoder

    options = _given(features)
    if for_concepts and "method" not in options:
        is_sparse = scoring.is_plain and (measure.measure or "ps") in SPARSE_MEASURES
        options = {
            "method": "ancestors" if is_sparse else "similarity",
            "dim": DEFAULT_DIM,
        } | options
    if features.min_frequency and features.min_frequency.is_integer():
        options["min_frequency"] = int(features.min_frequency)
    if posets := versions.sources(source):
        if for_concepts or not scoring.is_plain:
            raise OptionError("Several versions need a TABLE, and neither --words nor --vectors.")
        sims = {version: measure.on(poset) for version, poset in posets.items()}
        return HierarchyEncoder(
            sims, version_column=versions.column, map_to=versions.map_to, **options
        )
    poset = source.load().poset
    if not scoring.is_plain:
        return HierarchyEncoder(scoring.on(poset, measure), **options)
    if _given(measure).keys() - {"measure", "decay"}:
        return HierarchyEncoder(poset, measure.on(poset), **options)
    return HierarchyEncoder(poset, **_given(measure), **options)


def _saved(path: str, source: Source, fixed: dict[str, Any]) -> HierarchyEncoder:
    from ontokit.embedding.encoder_files import read_encoder
    from ontokit.embedding.export import fingerprint_of

    encoder = read_encoder(path)
    scorer = encoder.model_.variables[0].scorer
    saved = encoder.get_params() | {"words": type(scorer).__name__ == "WordSimilarity"}
    saved["measure"] = getattr(scorer, "measure", None)
    if changed := [name for name, value in fixed.items() if saved.get(name) != value]:
        flags = ", ".join("--" + name.replace("_", "-") for name in changed)
        raise OptionError(f"{path} was fitted with another {flags}. Leave that out, or fit anew.")
    try:
        fitted = set(map(fingerprint_of, encoder.model_.scorers.values()))
        posets = (source.by_version() or {"": source.load().poset}).values()
        if any(fitted) and not fitted >= {poset.fingerprint for poset in posets}:
            warn(f"{path} was fitted on another hierarchy than {source.source}, and uses its own.")
    except FileError as error:
        warn(f"{error} The hierarchy inside {path} is used.")
    return encoder
