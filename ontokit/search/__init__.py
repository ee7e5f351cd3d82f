"""Finding the texts that are most like a query. ``poset/name_search.py`` applies it to names."""
