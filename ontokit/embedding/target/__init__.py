"""HierarchyTargetEncoder: each code's effect on an outcome, shrunk towards its parents' effects."""
