"""Find concepts in text, and learn their similarity from a corpus."""
