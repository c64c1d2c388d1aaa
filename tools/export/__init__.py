"""The public copy of the repository."""
