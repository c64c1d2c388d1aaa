"""From data to answers (chapter 24). Start reading at one of the three public functions.

- ``files.read_series`` finds a ``table`` by its ``layout``, and reads its ``cells``.
- ``analysis.analyze`` makes a ``study`` of the series, then draws ``curves`` for ``windows`` and ``states``.
- ``auditing.audit`` scores a model and the best ``readout`` of its states against one of the ``yardsticks``.
"""
