"""The program ``sssom`` validates what ``write_mappings`` writes.

It brings some 65 packages, so .ci/run installs it in an environment of its own.
"""

import shutil
import subprocess

import pytest

from ontokit import CodeSet, align, write_mappings
from tests.alignment.samples import PAIRS, with_ids
from tests.conftest import lacking


def sssom(*arguments):
    program = shutil.which("sssom") or lacking("sssom is not on the PATH.")
    return subprocess.run([program, *map(str, arguments)], capture_output=True, text=True)


@pytest.mark.parametrize("kinds", PAIRS)
def test_sssom_validates_and_keeps_every_row(kinds, tmp_path):
    source, target = map(with_ids, kinds)
    write_mappings(align(source, target), path := tmp_path / "m.sssom.tsv", source, target)
    done = sssom("validate", path)
    assert (done.returncode, done.stderr) == (0, "")  # For a bad row, it only prints a warning.


def test_what_sssom_writes_back_is_a_crosswalk(tmp_path):
    source, target = map(with_ids, PAIRS[2])
    write_mappings(align(source, target), path := tmp_path / "m.sssom.tsv", source, target)
    assert sssom("parse", path, "-o", again := tmp_path / "again.tsv").returncode == 0
    assert again.read_text().count("skos:exactMatch") == len(source)
    assert list(CodeSet(source, list(source)).translate(target, again)) == list(target)


def test_sssom_refuses_a_file_without_its_prefixes(tmp_path):
    source, target = map(with_ids, PAIRS[0])
    write_mappings(align(source, target), path := tmp_path / "m.sssom.tsv", source, target)
    path.write_text(path.read_text().replace('"subject":', '"other":'))
    assert sssom("validate", path).returncode
