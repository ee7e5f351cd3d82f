"""Aligning two hierarchies, and writing the mappings as SSSOM or SKOS."""
