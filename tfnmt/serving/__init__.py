"""The SavedModel, and both ends of gRPC."""
