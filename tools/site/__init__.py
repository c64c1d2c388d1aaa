"""The book as a web site. ``extension`` is what Sphinx loads."""
