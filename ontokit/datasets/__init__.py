"""Cohorts built from MIMIC-III and MIMIC-IV."""
