"""Words, by way of the concepts that they name."""
