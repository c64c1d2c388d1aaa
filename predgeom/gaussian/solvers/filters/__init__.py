"""The Wold filter of each kind of process. ``gaussian/wold.py`` says what their members mean."""
