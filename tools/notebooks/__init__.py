"""The notebooks that readers run, made from the chapters: plain Markdown, and no assertions."""
