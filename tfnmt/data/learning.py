"""Learns a vocabulary from a sample of the corpus."""

from tfnmt.config.auto import vocabulary_size_for
from tfnmt.config.search import SearchConfig
from tfnmt.config.training import DataConfig
from tfnmt.data.encoding import cleaned
from tfnmt.formats.entries import Pair
from tfnmt.text.vocabulary import Vocabulary


def choose_vocabulary(
    sample: list[Pair],
    total: int,
    languages: tuple[str | None, str | None],
    data: DataConfig,
    search: SearchConfig,
    given: Vocabulary | int | None,
    widen: bool,
) -> Vocabulary:
    if isinstance(given, Vocabulary):
        return given.widened(*cleaned(sample, search)) if widen else given
    sources, targets = cleaned(sample, search)
    text = "".join(sources + targets)
    size = given or vocabulary_size_for(len(text.encode()) * total // len(sample), len(set(text)))
    return Vocabulary.train(sources, targets, size, data.tokens)
