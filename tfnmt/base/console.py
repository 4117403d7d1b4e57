"""Notes for people, on standard error."""

import re
import sys

from tqdm import tqdm

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def note(message: str) -> None:
    """Print above any progress bar. Users' text may be in it, so nothing in it may steer the terminal."""
    tqdm.write(CONTROL.sub("\ufffd", message), file=sys.stderr)


def duration(seconds: float) -> str:
    return tqdm.format_interval(max(0, round(seconds)))
