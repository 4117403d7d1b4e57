"""Token ids that mean the same in every vocabulary, and the score of no token at all."""

PAD, UNKNOWN, START, END = range(4)

# Stand-ins for protected spans follow. Tags have one id for each kind; other spans take turns.
FIRST_SPAN = 4
OPENING_TAG, CLOSING_TAG, FIRST_VALUE = range(FIRST_SPAN, FIRST_SPAN + 3)
VALUE_IDS = 6
RESERVED = FIRST_VALUE + VALUE_IDS  # ordinary tokens start here

IMPOSSIBLE = -1e30  # the log-probability of what cannot be; finite, so that it survives sums and JSON
