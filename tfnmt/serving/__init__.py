"""The development server, which answers as TF Serving does."""
