"""Numbers the spans of masked sentences for the model, and puts them back into its translations."""

from typing import NamedTuple

import tensorflow as tf

from tfnmt.text import patterns
from tfnmt.text.characters import (
    CLOSING,
    CLOSINGS,
    CONTROL,
    INITIAL,
    IS_ITALIC,
    IS_NAME,
    IS_NUMBER,
    IS_ONE,
    IS_YEAR,
    NAME,
    NUMBER,
    NUMBER_END,
    OPENING,
    OPENINGS,
    STAND_INS,
    TERM,
    VALUES,
)
from tfnmt.text.pieces import Found, contains, earlier_uses, find, keyed, matches, total_before, when_any
from tfnmt.text.spans import KIND, Masked

CODES = 32  # every stand-in is a control character


class Spans(NamedTuple):
    """The spans of several sentences. All are [spans]."""

    text: tf.Tensor
    sentence: tf.Tensor
    stand_in: tf.Tensor


def choose_stand_ins(kinds: Found, spans: tf.Tensor, tag_pairs: int) -> tf.Tensor:
    """Values take their stand-ins in turn, and so do pairs of tags. Search keeps spans with the same stand-in
    in order, so those that must not change places share one."""
    opens, closes = kinds.text == OPENING, kinds.text == CLOSING
    is_value = ~opens & ~closes
    turn = total_before(tf.cast(is_value, tf.int32), kinds.owner)
    sequential = is_value & contains(spans, patterns.SEQUENTIAL)
    first = tf.math.unsorted_segment_min(tf.where(sequential, turn, tf.int32.max), kinds.owner, kinds.count)
    values = tf.gather(list(VALUES), tf.where(sequential, tf.gather(first, kinds.owner), turn) % len(VALUES))

    def with_tags() -> tf.Tensor:
        pair = total_before(tf.cast(opens, tf.int32), kinds.owner) % tag_pairs
        pair = tf.where(closes, tf.gather(pair, partners(kinds)), pair)
        return tf.where(is_value, values, tf.where(opens, *(tf.gather(list(x), pair) for x in (OPENINGS, CLOSINGS))))

    return when_any(~is_value, with_tags, values)


def partners(kinds: Found) -> tf.Tensor:
    """For each span, the number of the other tag in its pair, or else its own."""
    opens, closes, count = kinds.text == OPENING, kinds.text == CLOSING, tf.size(kinds.text)
    depth = total_before(tf.cast(opens, tf.int32) - tf.cast(closes, tf.int32), kinds.owner) - tf.cast(closes, tf.int32)
    # Among the tags of one depth, a pair's two are neighbours.
    order = tf.argsort(tf.where(opens | closes, depth, count), stable=True)
    first, second = order[:-1], order[1:]
    paired = tf.gather(opens, first) & tf.gather(closes, second)
    for key in (kinds.owner, depth):
        paired &= tf.gather(key, first) == tf.gather(key, second)
    first, second = tf.boolean_mask(first, paired), tf.boolean_mask(second, paired)
    places, others = tf.concat([first, second], axis=0), tf.concat([second, first], axis=0)
    return tf.tensor_scatter_nd_update(tf.range(count), places[:, None], others)


def hints(kinds: tf.Tensor, spans: tf.Tensor) -> tf.Tensor:
    number = tf.where(spans == "1", IS_ONE, tf.where(matches(spans, r"(?:1[5-9]|20)\d\d"), IS_YEAR, IS_NUMBER))
    other = tf.where(matches(kinds, f"[{NAME}{INITIAL}{TERM}]"), IS_NAME, tf.where(spans == "*", IS_ITALIC, ""))
    return tf.where(kinds == NUMBER, number, tf.where(kinds == CLOSING, "", other))


def number_sentences(masked: Masked, tag_pairs: int, hinted: bool) -> tuple[tf.Tensor, Spans]:
    """The sentences with numbered stand-ins, and what each stands for."""

    def numbered() -> tuple[tf.Tensor, Spans]:
        kinds = find(masked.text, KIND)
        stand_ins = choose_stand_ins(kinds, masked.spans, tag_pairs)
        text = kinds.replaced(stand_ins + hints(kinds.text, masked.spans) if hinted else stand_ins)
        return text, Spans(masked.spans + tf.where(kinds.text == NUMBER, NUMBER_END, ""), kinds.owner, stand_ins)

    no_spans = Spans(masked.spans, tf.zeros_like(masked.spans, tf.int32), masked.spans)
    return when_any(tf.size(masked.spans) > 0, numbered, (masked.text, no_spans))


def number_pairs(
    sources: Masked, targets: Masked, tag_pairs: int, hinted: bool, drop_strays: tf.Tensor | bool = False
) -> tuple[tf.Tensor, tf.Tensor]:
    """Give each span that has a twin on the other side the same stand-in as that. Others become text again,
    or with `drop_strays` the target's become a stand-in that stands for nothing."""
    source, target = find(sources.text, KIND), find(targets.text, KIND)
    count = tf.size(sources.spans)
    keys = tf.concat([twin_keys(source, sources.spans), twin_keys(target, targets.spans)], axis=0)
    twin = tf.minimum(tf.unique(keys).idx[count:], count)  # in the source; `count` if there is none
    has_twin = tf.math.bincount(twin, minlength=count + 1)[:count] > 0

    stand_ins = choose_stand_ins(source, sources.spans, tag_pairs)
    borrowed = tf.gather(tf.concat([stand_ins, [""]], axis=0), twin)
    stand_ins += hints(source.text, sources.spans) if hinted else ""
    source_text, target_text = (tf.strings.regex_replace(x.spans, f"[{CONTROL}]", " ") for x in (sources, targets))
    return (
        source.replaced(tf.where(has_twin, stand_ins, source_text)),
        target.replaced(tf.where(twin < count, borrowed, tf.where(drop_strays, VALUES[-1], target_text))),
    )


def twin_keys(kinds: Found, spans: tf.Tensor) -> tf.Tensor:
    """Strings [spans] that are the same for a span and its twin, and differ otherwise."""
    # Translators respace, and change a number's separators.
    names = tf.strings.regex_replace(spans, r"[\s\pZ]", "")
    names = tf.where(kinds.text == NUMBER, tf.strings.regex_replace(names, "[.,'’]", ""), names)
    # One </a> is like another, so a tag is known by its whole pair.
    is_tag = ((kinds.text == OPENING) | (kinds.text == CLOSING)) & ~matches(spans, patterns.NAMED_PLACEHOLDER)
    names = keyed(kinds.owner, tf.where(is_tag, kinds.text + names + tf.gather(names, partners(kinds)), names))
    return keyed(earlier_uses(tf.unique(names).idx), names)


def unmask(
    texts: tf.Tensor,  # [n], whole translations or their tokens
    translation: tf.Tensor,  # [n], which texts belong together
    sentence: tf.Tensor,  # [n], which sentence each translates
    spans: Spans,
) -> tf.Tensor:
    """A translation's nth use of a stand-in gets the span behind its source's nth use of it."""
    keys = spans.sentence * CODES + codes_of(spans.stand_in)
    by_key = tf.argsort(keys, stable=True)
    used = find(texts, f"[{STAND_INS}]")
    wanted = tf.gather(sentence, used.owner) * CODES + codes_of(used.text)
    nth = earlier_uses(tf.gather(translation, used.owner) * CODES + codes_of(used.text))
    place = tf.minimum(tf.searchsorted(tf.gather(keys, by_key), wanted) + nth, tf.size(keys))
    # A stand-in that the source lacks stands for nothing.
    by_key = tf.gather(tf.concat([by_key, [tf.size(keys)]], axis=0), place)
    exists = tf.gather(tf.concat([keys, [-1]], axis=0), by_key) == wanted
    return used.replaced(tf.where(exists, tf.gather(tf.concat([spans.text, [""]], axis=0), by_key), ""))


def codes_of(characters: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.io.decode_raw(tf.strings.reduce_join(characters), tf.uint8), tf.int32)
