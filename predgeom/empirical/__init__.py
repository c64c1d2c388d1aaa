"""From data to answers (chapter 24), with a folder for each job. Start at its public function.

- ``reading``: ``files.read_series`` turns a file into a series.
- ``analysis``: ``analyze.analyze`` measures ``windows`` on held-out rows, and checks ``models`` against them.
- ``auditing``: ``audit.audit`` scores a reader's model against the best linear predictor or a known process.
- ``machines``: ``causal_states.causal_states`` learns a machine from symbols (chapter 19).
"""
