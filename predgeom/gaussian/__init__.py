"""Part I of the book: stationary Gaussian processes. Each file holds one idea, in the book's order.

============== ======== ================================================================
File           Chapters Idea
============== ======== ================================================================
``wold``       4, 5     What a process must supply: its Wold filter
``processes``  4, 6, 9  ARMA, FARIMA, their vector forms, and a process from a spectrum
``windows``    4, 5, 9  The partial autocorrelations, and what a window loses
``spectra``    5, 6, 9  Spectral factors and the phase function
``predictor``  7, 8     A linear predictor with a finite state
``defects``    7, 10    What such a predictor loses, and the best one of each size
``hankel``     10, 11   Hankel singular values, balanced truncation, the McMillan degree
``bounds``     5 to 15  The book's bounds on the defects of windows and of states
``allocation`` 12       Sharing a budget of lags among channels
``mixing``     13, 14   Independent channels, and mixtures of them
============== ======== ================================================================

These files check their arguments and state the formulas. ``solvers`` computes them quickly and accurately.
``predgeom/direct.py`` computes the main ones straight from their definitions, and is the place to start.
"""
