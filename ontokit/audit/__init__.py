"""Auditing sources: ``check`` finds the defects of one, and ``diff`` the changes between two."""
