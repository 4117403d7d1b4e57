"""Translation memories: finding the approved translations that are closest to a text."""
