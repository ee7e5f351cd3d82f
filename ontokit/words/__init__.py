"""The similarity of words, through the concepts that they name."""
