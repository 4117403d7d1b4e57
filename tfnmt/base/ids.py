"""Token ids that mean the same in every vocabulary, and the score of no token at all."""

PAD, UNKNOWN, START, END = range(4)

# Stand-ins for protected spans follow: a pair of tags, then values, which take their ids in turn.
FIRST_SPAN = 4
OPENING_TAG, CLOSING_TAG, FIRST_VALUE = range(FIRST_SPAN, FIRST_SPAN + 3)
VALUE_IDS = 6
RESERVED = FIRST_VALUE + VALUE_IDS  # the 256 byte tokens start here

# No text holds a control character by the time it is tokenised, so the first 32 bytes are free for other uses.
# Bytes 1 to 6 are three more pairs of tags. Later ones are hints about spans, which only sources have.
OPENING_TAGS = (OPENING_TAG, RESERVED + 1, RESERVED + 3, RESERVED + 5)
CLOSING_TAGS = tuple(opening + 1 for opening in OPENING_TAGS)
SPANS_END = CLOSING_TAGS[-1] + 1
FIRST_ORDINARY = RESERVED + 32

IMPOSSIBLE = -1e30  # the log-probability of what cannot be; finite, so that it survives sums and JSON
