"""Raw text to finished text in one graph, and what it returns."""
