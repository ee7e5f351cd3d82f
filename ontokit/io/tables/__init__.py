"""Reading and writing users' tables. The file formats are in ``ontokit.io.table_formats``."""

from ontokit.io.columns import as_text, find_column, find_columns, keys_of, place_of
from ontokit.io.tables.reading import read_table
from ontokit.io.tables.writing import print_table, table_format, write_table

__all__ = ["as_text", "find_column", "find_columns", "keys_of", "place_of"]
__all__ += ["print_table", "read_table", "table_format", "write_table"]
