"""The command ``align``."""

from collections.abc import Sequence

from ontokit.cli.output import OutputOptions, check_paths, say
from ontokit.cli.source import SourceOptions
from ontokit.loading.options import Access
from ontokit.util.declarations import argument, option
from ontokit.util.messages import plural


def align(
    source: SourceOptions,
    out: OutputOptions,
    target: str = argument("The hierarchy to match SOURCE with.", "TARGET"),
    min_confidence: float = option("Keep the pairs with at least this, from 0 to 1.", default=0.75),
    model: str | None = option("Also compare names by this sentence model (name or directory)."),
    target_root: Sequence[str] = option("As --root, for TARGET.", "CONCEPT"),
    target_relations: Sequence[str] = option("As --relations, for TARGET."),
) -> None:
    """Match the concepts of two hierarchies.

    Pairs are found by their names, and then confirmed, extended or rejected by both hierarchies.
    An output named .tsv is SSSOM, and .ttl is SKOS mappings. The options for loading apply to
    SOURCE; --language and those for the cache apply to TARGET too.

    Example:
      ontokit align icd9cm icd10cm --root 428 --target-root I50 -o hf.sssom.tsv
    """
    from ontokit.alignment import mappings, writing
    from ontokit.ontology import load

    if out.output and not out.format:
        writing.mapping_format(out.output)
        check_paths([source.source, *source.also, target], [out.output])
    else:
        out.check()
    shared = {n: v for n, v in source.options.items() if n in ("language", *Access.declarations)}
    own = {n: v for n, v in (("root", target_root), ("relations", target_relations)) if v}
    first, second = source.load(), load(target, **shared, **own)
    found = mappings.align(first, second, min_confidence=min_confidence, model=model)
    if out.output:
        writing.write_mappings(found, out.output, first, second)
    else:
        out.send(found)
    exact = (found["predicate_id"] == "skos:exactMatch").sum()
    say(
        f"Matched {len(found):,} of {plural(len(first), 'concept')} ({exact:,} exact, "
        f"{len(found) - exact:,} close). The target has {len(second):,}."
    )
