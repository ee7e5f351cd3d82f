"""The ontology file formats, one to a module."""
