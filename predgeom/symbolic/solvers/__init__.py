"""How the quantities of a hidden Markov model are computed. Arguments are already checked.

- ``operators``: Bayes' rule for many beliefs at once. ``filtering``: the same along one long sequence.
- ``window_routes``: which method finds a window's defect, ``walks``, ``collocation`` or ``coupling``.
"""
