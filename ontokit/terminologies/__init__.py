"""The built-in terminologies and their crosswalks, as ``ontologies/catalogue.toml`` lists them."""
