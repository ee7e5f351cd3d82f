"""Loading from a remote SPARQL endpoint."""
