"""Running SPARQL: the shipped queries, the guards on a query, and the ``ok:`` functions."""
