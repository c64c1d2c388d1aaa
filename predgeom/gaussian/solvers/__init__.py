"""How the quantities of Part I are computed. Arguments are already checked, and values are q x q matrices.

- ``filters``: the Wold filter of each kind of process.
- ``window_routes``: which method finds a window's defect. ``recursion_routes`` has the two general ones.
- ``frequency_domain``: a predictor's defect as a least-squares problem on the unit circle.
- ``hankel_operator``: the singular value decomposition of the infinite Hankel matrix.
- ``search`` and ``descent``: the best predictor with r states.
- ``phase_operator`` and ``certificate``: the lower bounds of chapter 15.
"""
