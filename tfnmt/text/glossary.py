"""Finds glossary terms and writes ⟦the required translation⟧ in their place."""

import tensorflow as tf

from tfnmt.base.errors import UserError
from tfnmt.text import patterns
from tfnmt.text.characters import LETTERS, MARKS
from tfnmt.text.markup import mark_markup
from tfnmt.text.normalising import normalise, repair
from tfnmt.text.pieces import Pieces, cut, join, lower, table

# Terms match whole units: a word, one Chinese character or mark, a number, a code, or a stretch of markup.
UNIT = patterns.any_of(
    patterns.EXACT,
    patterns.MARKED,
    patterns.WHOLE,
    patterns.IDENTIFIER,
    patterns.NUMBER,
    rf"[\w{LETTERS}]+",
    r"[^\s\pZ]|\n",
)
PREFIX = "…"  # in a table, for the start of a longer term


class Glossary(tf.Module):
    """The longest term wins, from the left. Case is ignored, except that an entry in the text's own
    case comes first, and a term in capitals (WHO, IT) matches only capitals."""

    def __init__(self, terms: dict[str, str]) -> None:
        super().__init__()
        for target in terms.values():
            if "⟦" in target or "⟧" in target or not target.strip():
                raise UserError(f"The glossary term {target!r} cannot be blank or hold ⟦ or ⟧.")
        any_case = {source: target for source, target in terms.items() if not source.isupper()}
        self.exact, self.any_case = table(entries(terms, False)), table(entries(any_case, True))

    def mark(self, rows: tf.Tensor) -> tf.Tensor:
        pieces = cut_units(repair(rows) + "\n")  # the line break keeps a term from spanning two rows
        places = tf.cast(tf.where(pieces.matched)[:, 0], tf.int32)
        units = normalise(tf.gather(pieces.text, places))
        exact, any_case = longest(units, self.exact), longest(lower(units), self.any_case)
        sizes, marks = (tf.where(exact[0] >= any_case[0], *both) for both in zip(exact, any_case, strict=True))

        starts = tf.cast(tf.where(sizes > 0)[:, 0], tf.int32)
        starts = tf.boolean_mask(starts, leftmost(starts, starts + tf.gather(sizes, starts)))
        first, last = tf.gather(places, starts), tf.gather(places, starts + tf.gather(sizes, starts) - 1)
        everywhere = tf.range(tf.size(pieces.text))
        inside = tf.searchsorted(first, everywhere, "right") > tf.searchsorted(last, everywhere)
        text = tf.tensor_scatter_nd_update(tf.where(inside, "", pieces.text), first[:, None], tf.gather(marks, starts))
        return tf.strings.regex_replace(join(text, pieces.owner, tf.size(rows)), r"\n$", "")


def cut_units(texts: tf.Tensor) -> Pieces:
    """Markup and very long words are marked first, as they are for spans, and become units."""
    pieces = cut(mark_markup(texts), UNIT)
    return pieces._replace(text=tf.strings.regex_replace(pieces.text, f"[{MARKS}]", ""))


def entries(terms: dict[str, str], ignore_case: bool) -> dict[str, str]:
    """Each term's units, joined by spaces, and every start of them."""
    pieces = cut_units(tf.constant([" ".join(source.split()) for source in terms], tf.string))
    units, owner = normalise(pieces.text[pieces.matched]), pieces.owner[pieces.matched]
    keys = join(lower(units) if ignore_case else units, owner, len(terms), " ").numpy()
    found: dict[str, str] = {}
    for key, target in zip(keys, terms.values(), strict=True):
        words = key.decode().split(" ")
        for size in range(1, len(words)):
            found.setdefault(" ".join(words[:size]), PREFIX)
        if found.get(key.decode(), PREFIX) == PREFIX:
            found[key.decode()] = f"⟦{target}⟧"
    return found


def longest(units: tf.Tensor, terms: tf.lookup.StaticHashTable) -> tuple[tf.Tensor, tf.Tensor]:
    """The size in units of the longest term that starts at each unit, or 0, and its mark."""

    def grow(size: tf.Tensor, starts: tf.Tensor, keys: tf.Tensor, sizes: tf.Tensor, marks: tf.Tensor) -> tuple:
        found = tf.reshape(terms.lookup(keys), [-1])
        whole, alive = tf.where((found != "") & (found != PREFIX)), tf.where(found != "")
        places = tf.gather(starts, whole)
        sizes = tf.tensor_scatter_nd_update(sizes, places, tf.fill([tf.size(whole)], size))
        marks = tf.tensor_scatter_nd_update(marks, places, tf.gather_nd(found, whole))
        starts = tf.gather_nd(starts, alive)
        return (
            size + 1,
            starts,
            tf.gather_nd(keys, alive) + " " + tf.gather(units, starts + size),
            sizes,
            marks,
        )

    first = (tf.constant(1), tf.range(tf.size(units)), units, tf.zeros_like(units, tf.int32), units)
    shapes = (tf.TensorShape([]), *[tf.TensorShape([None])] * 4)
    return tf.while_loop(lambda _, starts, *rest: tf.size(starts) > 0, grow, first, shapes)[3:]


def leftmost(starts: tf.Tensor, ends: tf.Tensor) -> tf.Tensor:
    """Which of these stretches, sorted by start, are kept if each must begin after the last kept one."""
    count = tf.size(starts)
    following = tf.concat([tf.searchsorted(starts, ends), [count]], axis=0)

    def double(jumps: tf.Tensor, kept: tf.Tensor) -> tuple:
        """Each turn keeps as many more as are kept already, and makes the jumps twice as long."""
        return tf.gather(jumps, jumps), tf.concat([kept, tf.gather(jumps, kept)], axis=0)

    shapes = (tf.TensorShape([None]),) * 2
    _, kept = tf.while_loop(lambda _, kept: kept[-1] < count, double, (following, tf.zeros([1], tf.int32)), shapes)
    return tf.math.bincount(kept, minlength=count + 1)[:count] > 0
