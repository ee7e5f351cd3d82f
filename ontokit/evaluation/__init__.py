"""Evaluation of scorers and encodings against human ratings, categories and outcomes."""
