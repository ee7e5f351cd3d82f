"""Sets of codes: their definition, their tables, and their translation by a crosswalk."""
