"""An approved translation, given the numbers, placeholders and tags of a text that differs only in those."""

import tensorflow as tf

from tfnmt.memory.keys import template_of
from tfnmt.text.patterns import SEQUENTIAL
from tfnmt.text.pieces import contains, earlier_uses, find, keyed, matches
from tfnmt.text.spans import KIND, mask


def adapt(texts: tf.Tensor, sources: tf.Tensor, targets: tf.Tensor) -> tf.Tensor:
    """Each of `targets` [n] with the spans of its source replaced by those of the text, or "" if that is not safe.

    The nth span of a text replaces the nth of the source, wherever that stands in the target.
    """
    count = tf.size(texts)
    masked = mask(tf.concat([texts, sources, targets], axis=0))
    found = find(masked.text, KIND)
    side, owner = found.owner // count, found.owner % count
    templates = template_of(masked.text[: 2 * count])
    alike = templates[:count] == templates[count:]
    in_text, in_source, in_target = (tf.where((side == n) & tf.gather(alike, owner))[:, 0] for n in range(3))
    new, old, row = tf.gather(masked.spans, in_text), tf.gather(masked.spans, in_source), tf.gather(owner, in_source)

    # A span's nth use in the target is the twin of its nth use in the source.
    _, name = tf.unique(keyed(owner, masked.spans))
    old_name, target_name = tf.gather(name, in_source), tf.gather(name, in_target)
    uses = [tf.stack([names, earlier_uses(names)], axis=1) for names in (old_name, target_name)]
    _, twin = tf.raw_ops.UniqueV2(x=tf.concat(uses, axis=0), axis=[0])
    twin = twin[tf.size(old) :]  # [target spans]; past the source's spans for one that has no twin
    in_target, twin = (tf.boolean_mask(x, twin < tf.size(old)) for x in (in_target, twin))

    def in_any(flags: tf.Tensor, groups: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
        return tf.math.unsorted_segment_max(tf.cast(flags, tf.int32), groups, size) > 0

    def uses_in(names: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.math.unsorted_segment_sum(tf.ones_like(names), names, tf.size(name)), old_name)

    # A translator may have spelled a span out, or written it in another way.
    is_lost = uses_in(old_name) != uses_in(target_name)
    # Only the model knows how the target language writes separators that the entry does not show.
    is_regrouped = matches(new, r"[^\pL]*\d[.,]\d[^\pL]*") & (shape_of(new) != shape_of(old))
    # Where "5 of 5" becomes "3 of 7", nothing says which 5 is which, unless such spans keep their order.
    first_use = tf.gather(tf.math.unsorted_segment_min(tf.range(tf.size(old)), old_name, tf.size(name)), old_name)
    diverges = tf.gather(in_any(new != tf.gather(new, first_use), old_name, tf.size(name)), old_name)
    is_ambiguous = diverges & ~contains(old, SEQUENTIAL)
    # A translator may have reordered named placeholders, which %s cannot follow.
    is_ordered = diverges | contains(new, SEQUENTIAL)
    turns = tf.boolean_mask(twin, tf.gather(is_ordered, twin))
    is_misplaced = is_ordered & tf.gather(in_any(turns[1:] < turns[:-1], tf.gather(row, turns[1:]), count), row)
    unsafe = (new != old) & (is_lost | is_regrouped | is_ambiguous | is_misplaced)

    spans = tf.tensor_scatter_nd_update(masked.spans, in_target[:, None], tf.gather(new, twin))
    adapted = found.replaced(spans)[2 * count :]
    return tf.where(alike & ~in_any(unsafe, row, count), adapted, "")


def shape_of(numbers: tf.Tensor) -> tf.Tensor:
    return tf.strings.regex_replace(numbers, r"\d+", "0")
