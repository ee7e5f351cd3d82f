"""Small helpers that do not depend on ontologies, one job to a file."""
