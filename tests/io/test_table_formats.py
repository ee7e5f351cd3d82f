import subprocess
import sys

import pandas as pd
import pytest

from ontokit.io.columns import MissingColumnError
from ontokit.io.table_formats import is_binary_table, readable_extensions, writable_extensions
from ontokit.io.tables import read_table

TOY = """
import json
from ontokit.io.table_formats import TABLES, TableFormat

def read(data, request):
    import pandas as pd
    frame = pd.DataFrame(json.loads(data[4:]))
    return frame.iloc[:, request.choose(list(frame.columns))]

def write(frame, stream):
    stream.write(b"TOY\\0" + json.dumps(frame.to_dict("list")).encode())

matches = lambda data: data.startswith(b"TOY\\0")
TABLES.register(TableFormat("toy", (".toy",), write, read, matches=matches, is_binary=True))
"""


def python(script, folder):
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True)


def test_one_new_module_adds_a_format_everywhere(write, tmp_path):
    write("formats/toy.py", TOY)
    script = """
import pandas as pd
from ontokit.io import table_formats
from ontokit.io.corpus import Corpus, is_table
from ontokit.io.tables import read_table, write_table
table_formats.__path__.append("formats")
write_table(pd.DataFrame({"key": ["a", "b"], "text": ["One.", "Two."]}), "t.toy")
assert open("t.toy", "rb").read(4) == b"TOY\\0"
assert read_table("t.toy", ["KEY"], only=True).to_dict("list") == {"key": ["a", "b"]}
assert list(Corpus("t.toy", "text", "key")) == [("a", "One."), ("b", "Two.")]
assert is_table("t.toy.gz") and table_formats.is_binary_table(b"TOY\\0")
assert ".toy" in table_formats.readable_extensions()
assert ".toy" in table_formats.writable_extensions()"""
    python(script, tmp_path)


def test_listing_extensions_imports_no_heavy_library(tmp_path):
    script = """
import sys
from ontokit.io.table_formats import is_binary_table, readable_extensions
assert readable_extensions() and not is_binary_table(b"a,b")
assert not {"numpy", "pandas", "pyarrow", "openpyxl", "charset_normalizer"} & set(sys.modules)"""
    python(script, tmp_path)


def test_the_built_in_formats():
    assert {".csv", ".tsv", ".parquet", ".xlsx"} <= set(readable_extensions())
    assert ".json" in set(writable_extensions()) - set(readable_extensions())
    assert is_binary_table(pd.DataFrame({"a": [1]}).to_parquet()[:8])
    assert not is_binary_table(b"PAR1 is a receptor.")


def test_a_missing_column_has_its_own_error_class(write):
    with pytest.raises(MissingColumnError, match="t.csv: no column 'c'"):
        read_table(write("t.csv", "a,b\n1,2\n"), ["c"])
