"""Read a download and a gradebook, and find out who handed in what."""
