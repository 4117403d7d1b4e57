"""SentencePiece: trained here, and applied in the graph. Any text survives the round trip."""

import io
import os
import re
import tempfile
from collections import Counter
from typing import Any

import sentencepiece
import tensorflow as tf
import tensorflow_text
from sentencepiece import sentencepiece_model_pb2

from tfnmt.base import ids
from tfnmt.base.errors import UserError
from tfnmt.base.writing_systems import UNSPACED, UNSPACED_CHARACTERS
from tfnmt.text.characters import CLOSINGS, HINTS, OPENINGS, OWN_TOKENS
from tfnmt.text.pieces import replace_all

FIXED_TOKENS = ids.RESERVED + 256
LONGEST_UNSPACED = 6  # characters; a longer Chinese token could be a whole sentence of the corpus
ESCAPE = "\x1a"  # SentencePiece would read a literal ▁ as a space


class Subwords(tf.Module):
    def __init__(self, model: bytes) -> None:
        super().__init__()
        self.tokenizer = tensorflow_text.SentencepieceTokenizer(without_paths(model), add_eos=True)

    def encode(self, texts: tf.Tensor) -> tf.RaggedTensor:
        """Ids [batch, None], ending in END."""
        return self.tokenizer.tokenize(escape(texts))

    def decode(self, tokens: tf.RaggedTensor) -> tf.Tensor:
        return replace_all(self.tokenizer.detokenize(tokens), (f"{ESCAPE}_", "▁"), (f"{ESCAPE}-", ESCAPE))

    def names(self, tokens: tf.Tensor) -> tf.Tensor:
        return self.tokenizer.id_to_string(tokens)


def escape(texts: tf.Tensor) -> tf.Tensor:
    return replace_all(texts, (ESCAPE, f"{ESCAPE}-"), ("▁", f"{ESCAPE}_"))


def train_subwords(texts: list[str], size: int, unit: str = "subword") -> bytes:
    """A model of at most `size` tokens, with every character of `texts` as far as they fit."""
    # These are byte tokens, which must not be learned as characters.
    as_bytes = f"[{HINTS}{OPENINGS[1:]}{CLOSINGS[1:]}]"
    texts = [text.decode() for text in replace_all(escape(tf.constant(texts)), (as_bytes, OWN_TOKENS[0])).numpy()]
    counts = Counter("".join(texts))
    if size < FIXED_TOKENS + min(len(counts), 64):
        raise UserError(f"--vocabulary-size must be at least {FIXED_TOKENS + min(len(counts), 64)}, got {size}.")
    # Characters that do not fit are spelled in bytes.
    rare = dict.fromkeys(ord(character) for character, _ in counts.most_common()[size - FIXED_TOKENS :])
    model = io.BytesIO()
    with tempfile.NamedTemporaryFile(buffering=0) as rules:
        # With no rule at all, every load would log a note. Escaped text never sets this one off.
        rules.write(b"1A 1A\t1A\n")
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(text.translate(rare) for text in texts),
            model_writer=model,
            model_type="unigram" if unit == "subword" else "char",
            vocab_size=size,
            hard_vocab_limit=False,  # a small corpus gets a smaller vocabulary
            character_coverage=1.0,
            byte_fallback=True,
            normalization_rule_tsv=rules.name,
            add_dummy_prefix=False,
            remove_extra_whitespaces=False,
            max_sentence_length=1 << 20,
            pad_id=ids.PAD,
            unk_id=ids.UNKNOWN,
            bos_id=ids.START,
            eos_id=ids.END,
            user_defined_symbols=list(OWN_TOKENS),
            num_threads=os.cpu_count(),
            minloglevel=2,
        )
    proto = parse(without_paths(model.getvalue()))
    if unit != "subword":
        use_whole_words(proto, texts if unit == "word" else [], size)
    short = [piece for piece in proto.pieces if len(UNSPACED.findall(piece.piece)) <= LONGEST_UNSPACED]
    del proto.pieces[:]
    proto.pieces.extend(short)
    return proto.SerializeToString()


def use_whole_words(proto: Any, texts: list[str], size: int) -> None:
    """Keep a model's single characters, and add the commonest words of `texts`. Other words are spelled out,
    and so is Chinese, where nothing shows that a word ends."""
    proto.trainer_spec.model_type = proto.trainer_spec.UNIGRAM  # with equal scores, the fewest tokens win
    singles = [piece.piece for piece in proto.pieces[FIXED_TOKENS:]]
    letter = rf"[^\W{UNSPACED_CHARACTERS}]"
    words = Counter(word for text in texts for word in re.findall(f"(?: |{letter}){letter}+", text))
    del proto.pieces[FIXED_TOKENS:]
    for piece in [*singles, *(word for word, _ in words.most_common(size - FIXED_TOKENS - len(singles)))]:
        proto.pieces.add(piece=piece.replace(" ", "▁"), score=-1.0)


def parse(model: bytes) -> Any:
    return sentencepiece_model_pb2.ModelProto.FromString(model)  # type: ignore[attr-defined]


def without_paths(model: bytes) -> bytes:
    """The trainer records where its rules were, which is nobody else's business."""
    proto = parse(model)
    proto.normalizer_spec.ClearField("normalization_rule_tsv")
    return proto.SerializeToString()
