"""Comparing language tags."""


def normal_tag(tag: str) -> str:
    """A tag as RDF stores it: "pt-br" for "pt_BR"."""
    return tag.strip().lower().replace("_", "-")


def main_language(tag: str) -> str:
    """A tag without its region: "pt" for "pt-BR"."""
    return normal_tag(tag).partition("-")[0]


def language_rank(tag: str, wanted: str) -> tuple[int, str]:
    """Sort key of a language tag: as asked for, its other regions, none, English, the rest."""
    tag, main = normal_tag(tag), main_language(tag)
    tests = [tag == normal_tag(wanted), main == main_language(wanted), not tag, main == "en", True]
    return tests.index(True), tag
