"""The clinical study of Mumtaz & Giese: cohorts from MIMIC, the splits, and the network."""
