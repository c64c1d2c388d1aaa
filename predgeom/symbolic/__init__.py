"""Part II of the book: stationary processes of symbols. Each file holds one idea, in the book's order.

================= ======== =============================================================
File              Chapters Idea
================= ======== =============================================================
``words``         16       Alphabets, words, and laws on words of one length
``processes``     16       What every process of symbols supplies
``prediction``    17, 21   Predictive states, block entropies, the rank of the word table
``hidden_markov`` 20       Hidden Markov models, and their form with signed entries
``beliefs``       20       The law of the hidden state given the past
``renewal``       20       Ones separated by independent runs of zeros
``substitution``  20       Sequences such as Thue-Morse
================= ======== =============================================================

``solvers`` computes with a hidden Markov model quickly. ``predgeom/direct.py`` does so from the definitions.
"""
