"""The marks folder: what it holds, and how that is written without loss."""
