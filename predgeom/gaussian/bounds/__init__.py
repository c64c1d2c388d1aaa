"""The book's bounds: on ``windows``, and the ``upper`` and ``lower`` bounds on states."""
