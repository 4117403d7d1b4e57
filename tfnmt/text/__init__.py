"""Text in the graph: cleaning, protected spans, sentences and subwords."""
