"""The scale on which a text is like an entry: 1 - word edit distance / the longer one's words."""

KNOWN = 1.0  # the entry's source is the text itself
ADAPTED = 0.99  # only spans differ, and the entry's translation takes the new ones
NEAREST = 0.98  # the most for any other entry, such as one that differs only in case or punctuation
CLOSE = 0.7
GUIDING = 0.4  # from this up, an entry guides search
LEAST = 0.35  # below this, an entry is no match at all

MATCHES = 3  # kept for each text
NO_FORM = -1  # the plural form of a text that has none


def band_of(similarity: float) -> str:
    return "known" if similarity >= KNOWN else "close" if similarity >= CLOSE - 1e-6 else "new"
