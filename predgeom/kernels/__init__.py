"""Part II of the book: kernels on sequences, and laws on futures as vectors (chapters 18 and 19)."""
