"""Newick, the format of phylogenies: ``((human:6,chimp:6)Hominini:2,gorilla:8);``."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import count

from ontokit.errors import FileError
from ontokit.loading.parsers import PARSERS, Content, Parser, TripleSink
from ontokit.poset.draft import IS_A, Draft
from ontokit.util.messages import listing, plural, quote, warn

_COMMENT = r"\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\]"
_GAP = rf"(?:\s++|{_COMMENT})*+"
_QUOTED = r"""'(?:[^'\r\n]++|'')*+'|"[^"\r\n]*+\""""
# The standard allows neither blanks nor quotes inside a bare label, but files have both.
_BARE = r"""[^\s()\[\]:;,'"][^\t\r\n()\[\]:;,]*+"""
_NUMBER = r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?"
# What stands between two marks: perhaps a label, perhaps a branch length, and any comments.
_STEP = re.compile(
    rf"{_GAP}(?P<label>{_QUOTED}|{_BARE})?{_GAP}(?P<length>:{_GAP}(?:{_NUMBER}|(?i:nan?))?)?{_GAP}"
    rf"(?(length)(?::(?:{_NUMBER})?){{0,2}}{_GAP})"  # Extended Newick adds a support and a share.
    r"(?P<mark>[(),;]?)"
)
_SUPPORT = re.compile(rf"{_NUMBER}%?(?:/{_NUMBER}%?)*+(?::|$)")  # As 95, 0.9/87 or '95:Aves'.
_HYBRID = re.compile(r"#(?:H|LGT|R)\d+$")  # Extended Newick writes it under each parent.
_START = re.compile(rf"{_GAP}\(")


@dataclass
class _Phylogeny:
    """The nodes of a tree, each after its parent."""

    parents: list[int] = field(default_factory=list)  # -1 for the root
    names: list[str] = field(default_factory=list)  # As written, without quotes.
    labels: list[str] = field(default_factory=list)

    def add(self, parent: int) -> int:
        self.parents.append(parent)
        self.names.append("")
        self.labels.append("")
        return len(self.parents) - 1

    def name(self, node: int, written: str) -> None:
        mark = written[0]
        text = (written[1:-1].replace(mark * 2, mark) if mark in "'\"" else written).strip()
        self.names[node] = text
        self.labels[node] = text if mark in "'\"" else text.replace("_", " ").strip()

    def hybrid_copies(self) -> dict[int, int]:
        """Each node that repeats a tag such as #H1, and the first with it, which takes the name."""
        places: dict[str, list[int]] = {}
        for node, name in enumerate(self.names):
            if hybrid := _HYBRID.search(name):
                places.setdefault(hybrid[0], []).append(node)
        copies: dict[int, int] = {}
        for tag, (first, *others) in places.items():
            named = [node for node in (first, *others) if self.names[node] != tag]
            if others and len({self.names[node] for node in named}) < 2:
                copies |= dict.fromkeys(others, first)
                for texts in (self.names, self.labels) if named else ():
                    texts[first] = texts[named[0]].removesuffix(tag)
        return copies

    def drop_support_values(self) -> bool:
        """Take numbers off the inner nodes, unless the whole tree is named by distinct numbers."""
        if all(map(str.isdecimal, self.names)) and len(set(self.names)) == len(self.names):
            return False
        found = {node: _SUPPORT.match(self.names[node]) for node in set(self.parents) - {-1}}
        for node, support in found.items():
            if support:
                self.names[node] = self.labels[node] = self.names[node][support.end() :].strip()
        return any(found.values())


def _matches(content: Content) -> bool:
    """A table may start with "(" too, so the first bracket must hold the rest of a tree."""
    if content.data[:6].upper() == b"#NEXUS":
        raise FileError("NEXUS is not read. Save the tree as Newick.")
    if not content.starts_with(rb"[(\[]") or not _START.match(text := _text(content)):
        return False
    if re.search(r"(?i)\.(nwk|newick|nhx|nw|tre|tree|treefile)(\.\w+)?$", content.name):
        return True
    depth, has_comma = 0, False
    for token in re.finditer(rf"{_COMMENT}|(?<=[(),])\s*(?:{_QUOTED})|[(),]", text):
        depth += (token[0] == "(") - (token[0] == ")")
        has_comma |= token[0] == ","
        if token[0] == ")" and not depth:
            end = _STEP.match(text, token.end())
            assert end
            is_last = not text[end.end() :].strip()
            is_ended = end["mark"] == ";" and (has_comma or is_last)
            return (is_ended and not _is_row(text, end.end())) or (is_last and has_comma)
    return has_comma and not re.search(r"[^\s(),][ \t]*[\r\n]+\s*[^\s(),:\[]", text)


def _is_row(text: str, at: int) -> bool:
    """Whether a further cell follows a semicolon, and not the end of the line or another tree."""
    return bool(re.compile(r"[ \t]*+[^\s(\[]").match(text, at))


def _text(content: Content) -> str:
    """The text, with only the line ends of any comment lines at its top."""
    top, rest = content.data[: content.start], content.data[content.start :]
    return "\n" * top.count(b"\n") + rest.decode(errors="replace")


def _parse(text: str, notes: list[str]) -> list[_Phylogeny]:
    """The trees of a text. What is left out goes to ``notes``."""
    trees, tree, has_lengths, has_comments = [], _Phylogeny(), False, False
    node, is_closed, at = tree.add(-1), False, 0
    while step := _STEP.match(text, at):
        label, length, mark = step.groups()
        parent, at = tree.parents[node], step.end()
        is_fresh = not (label or length or is_closed)
        if not mark and at == len(text) and is_fresh and parent < 0:
            break
        if not (is_fresh if mark == "(" else mark and (mark == ";") == (parent < 0)):
            raise _error(text, at - len(mark), parent >= 0)
        if label:
            tree.name(node, label)
        has_lengths |= bool(length)
        has_comments |= "[" in step[0] and "[" in step[0].replace(label or "", "", 1)
        if mark == ";":
            trees += [] if is_fresh else [tree]
            tree = _Phylogeny()
        is_closed = mark == ")"
        node = parent if is_closed else tree.add(node if mark == "(" else parent)
    if has_lengths:
        notes.append("Left out the branch lengths: every edge counts as one step.")
    if has_comments:
        notes.append("Left out the comments in square brackets.")
    return trees


def _error(text: str, at: int, is_inside: bool) -> FileError:
    line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
    expected = '"," or ")"' if is_inside else '";"'
    found = quote(text[at : at + 20]) if at < len(text) else "the end. The file may be cut short"
    problem = f"not valid Newick: expected {expected}, not {found}"
    return FileError(f"line {line}, column {column}: {problem}.")


def _read(content: Content, sink: TripleSink) -> None:
    draft, kept, seen = Draft(), list[_Phylogeny](), set[str]()
    trees = _parse(_text(content), draft.notes)
    if sum(tree.drop_support_values() for tree in trees):
        draft.notes.append("Left out the numbers on inner nodes, as support values.")
    for tree in trees:  # Trees of the same taxa are rival guesses, which cannot be joined.
        if seen.isdisjoint(tree.labels):
            kept.append(tree)
            seen.update(filter(None, tree.labels))
    if len(kept) < len(trees):
        problem = f"left out {len(trees) - len(kept):,} of its {len(trees):,} trees"
        warn(f"{content.name}: {problem}, as they repeat the names of an earlier one.")
    _fill(draft, kept)
    sink.add_draft(draft)


def _fill(draft: Draft, trees: list[_Phylogeny]) -> None:
    """A node's id is its name. Those with none, or with a repeated one, are numbered."""
    copies = [tree.hybrid_copies() for tree in trees]
    own = [
        (name, label)
        for tree, copied in zip(trees, copies, strict=True)
        for node, (name, label) in enumerate(zip(tree.names, tree.labels, strict=True))
        if node not in copied
    ]
    written, uses = Counter(name for name, _ in own), Counter(label for _, label in own)
    numbers = {label: count(1) for label, n in uses.items() if n > 1 or not label}
    edges, aliases = draft.edges.setdefault(IS_A, []), draft.further.setdefault("alias", [])
    taken = {*written, *uses}
    for tree, copied in zip(trees, copies, strict=True):
        iris: list[str] = []
        for parent, name, label in zip(tree.parents, tree.names, tree.labels, strict=True):
            id_ = name
            if len(iris) in copied:
                iris.append(iris[copied[len(iris)]])
                edges.append((iris[-1], iris[parent]))
                continue
            if label in numbers or written[name] > 1:
                stem = f"{name}#" if label else "node"
                ids = (f"{stem}{number}" for number in numbers.setdefault(label, count(1)))
                taken.add(id_ := next(each for each in ids if each not in taken))
            iris.append(iri := draft.declare(id_))
            if label:
                draft.labels[iri] = label
                aliases += [] if name in (id_, label) else [(iri, name)]
            if parent >= 0:
                edges.append((iri, iris[parent]))
    if unnamed := uses.pop("", 0):
        draft.notes.append(f"Gave ids such as node1 to {plural(unnamed, 'node')} with no name.")
    if repeated := [label for label, n in uses.items() if n > 1]:
        draft.notes.append(f"Added #1, #2 and so on to the repeated names {listing(repeated)}.")


PARSERS.register(Parser("Newick", (), _matches, _read))
