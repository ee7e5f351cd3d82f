"""Linking: finding the concepts that the codes and titles in users' data refer to."""
