"""Protected spans: swapped for stand-ins before the model, and back again after it."""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.base.ids import VALUE_IDS
from tfnmt.text import patterns
from tfnmt.text.cleaning import fold
from tfnmt.text.patterns import LETTERS, STAND_INS
from tfnmt.text.pieces import Pieces, contains, cut, join, lower, total_before


class Masked(NamedTuple):
    text: tf.Tensor  # [rows], with a stand-in for each span
    spans: tf.Tensor  # [spans], the text that each stands for, in order through all rows
    ordered: tf.Tensor  # [spans], true for those that must keep their order: tags, %s and {}


class Found(NamedTuple):
    pieces: Pieces
    places: tf.Tensor  # [spans, 1], among the pieces
    spans: tf.Tensor
    owner: tf.Tensor  # [spans], each one's row

    def replaced(self, replacements: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
        return join(tf.tensor_scatter_nd_update(self.pieces.text, self.places, replacements), self.pieces.owner, rows)


def found_in(pieces: Pieces) -> Found:
    places = tf.where(pieces.matched)
    return Found(pieces, places, tf.gather_nd(pieces.text, places), tf.gather_nd(pieces.owner, places))


def find(rows: tf.Tensor, protect: bool, known_characters: str | None) -> Found:
    """The spans of valid UTF-8 `rows`. Given the model's characters, all others are spans too."""
    pieces = cut(rows, patterns.SPAN if protect else f"{patterns.EXACT}|{patterns.CONTROL}+")
    if protect and known_characters is not None:
        pieces = cut_unknown(pieces, known_characters)
    exact = pieces.matched & tf.strings.regex_full_match(pieces.text, patterns.EXACT)
    return found_in(
        pieces._replace(text=tf.where(exact, tf.strings.regex_replace(pieces.text, "[⟦⟧]", ""), pieces.text))
    )


def choose_stand_ins(found: Found) -> tf.Tensor:
    opens = tf.strings.regex_full_match(found.spans, f"(?:{patterns.OPENING_TAG})+") & ~contains(found.spans, "/>")
    closes = tf.strings.regex_full_match(found.spans, f"(?:{patterns.CLOSING_TAG})+")
    turn = total_before(tf.cast(~opens & ~closes, tf.int32), found.owner) % VALUE_IDS
    return tf.gather(list(STAND_INS), tf.where(opens, 0, tf.where(closes, 1, 2 + turn)))


def mask(rows: tf.Tensor, protect: bool = True, known_characters: str | None = None) -> Masked:
    found = find(rows, protect, known_characters)
    ordered = contains(found.spans, f"{patterns.TAG}|{patterns.SEQUENTIAL}")
    return Masked(found.replaced(choose_stand_ins(found), tf.size(rows)), found.spans, ordered)


def mask_pairs(
    sources: tf.Tensor, targets: tf.Tensor, protect: bool = True, known_characters: str | None = None
) -> tuple[tf.Tensor, tf.Tensor]:
    """Mask each span that has a twin on the other side with the same stand-in. Others stay as text."""
    source, target = find(sources, protect, known_characters), find(targets, protect, known_characters)
    # Translators rewrite the label in :ref:`label <anchor>`, so quoted code is known by its anchor.
    names = [tf.strings.regex_replace(side.spans, r"`[^`<]+(<[^`]+>`)", r"\1") for side in (source, target)]
    keys = [tf.strings.as_string(side.owner) + " " + name for side, name in zip((source, target), names, strict=True)]
    keys = [key + " " + tf.strings.as_string(earlier_uses(tf.unique(key).idx)) for key in keys]
    count = tf.size(source.spans)
    twin = tf.minimum(tf.unique(tf.concat(keys, axis=0)).idx[count:], count)  # in the source; `count` if none
    has_twin = tf.math.bincount(twin, minlength=count + 1)[:count] > 0
    stand_ins = choose_stand_ins(source)
    borrowed = tf.gather(tf.concat([stand_ins, [""]], axis=0), twin)

    def masked(found: Found, chosen: tf.Tensor, stand_ins: tf.Tensor) -> tf.Tensor:
        plain = tf.strings.regex_replace(found.spans, patterns.CONTROL, " ")
        return found.replaced(tf.where(chosen, stand_ins, plain), tf.size(sources))

    return masked(source, has_twin, stand_ins), masked(target, twin < count, borrowed)


def earlier_uses(keys: tf.Tensor) -> tf.Tensor:
    """How often each of `keys` [n] has occurred before."""
    order = tf.argsort(keys, stable=True)
    return tf.gather(total_before(tf.ones_like(keys), tf.gather(keys, order)), tf.math.invert_permutation(order))


def cut_unknown(pieces: Pieces, known_characters: str) -> Pieces:
    """Also match words and symbols with a character that is unknown in every spelling of it."""
    known = rf"{patterns.character_class(known_characters)}\s\v\pZ\x{{85}}"
    word = rf"[{LETTERS}]*(?:[^\PL{known}][{LETTERS}]*|[{LETTERS}][^\PM{known}][{LETTERS}]*)+"
    plain = tf.where(pieces.matched, "", pieces.text)
    finer = cut(plain, rf"{word}(?: {word})*|[^\pL{known}]+")

    def is_known(texts: tf.Tensor) -> tf.Tensor:
        return tf.strings.regex_full_match(texts, f"[{known}]*")

    folded = fold(tf.where(finer.matched, finer.text, ""))
    in_capitals = ~contains(folded, r"\p{Ll}") & contains(folded, r"\p{Lu}\p{Lu}")
    unknown = ~is_known(tf.where(in_capitals, lower(folded), folded))
    was_span = tf.gather(pieces.matched, finer.owner)
    text = tf.where(was_span, tf.gather(pieces.text, finer.owner), finer.text)
    return Pieces(text, tf.gather(pieces.owner, finer.owner), was_span | unknown)


def stand_ins_of(texts: tf.Tensor) -> tuple[Found, tf.Tensor]:
    """The stand-ins in masked `texts`, and the number of each."""
    found = found_in(cut(texts, f"[{STAND_INS}]"))
    codes = tf.io.decode_raw(tf.strings.reduce_join(found.spans), tf.uint8)
    return found, tf.cast(codes, tf.int32) - ord(STAND_INS[0])


def unmask(
    texts: tf.Tensor,  # [n], whole hypotheses or their tokens
    hypothesis: tf.Tensor,  # [n], which texts belong together
    sentence: tf.Tensor,  # [n], which of `sources` each translates
    sources: tf.Tensor,  # [sentences], masked
    spans: tf.Tensor,  # all the spans of `sources`, in order
) -> tf.Tensor:
    """A hypothesis's nth use of a stand-in gets the span behind its source's nth use of it."""
    kinds = len(STAND_INS)
    given, given_number = stand_ins_of(sources)
    keys = given.owner * kinds + given_number
    by_key = tf.argsort(keys, stable=True)

    used, number = stand_ins_of(texts)
    first = tf.searchsorted(tf.gather(keys, by_key), tf.gather(sentence, used.owner) * kinds + number)
    nth = earlier_uses(tf.gather(hypothesis, used.owner) * kinds + number)
    return used.replaced(tf.gather(spans, tf.gather(by_key, first + nth)), tf.size(texts))
