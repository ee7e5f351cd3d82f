"""Small helpers that know nothing of ontologies, one job to a file."""
