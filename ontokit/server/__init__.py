"""``ontokit serve``: a SPARQL endpoint, a JSON API and the explorer (extra ``serve``)."""
