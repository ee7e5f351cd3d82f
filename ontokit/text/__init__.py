"""Concepts in text, and what a corpus says of them."""
