"""What a run and its export remember about their corpus: languages and counts, and no text."""

from dataclasses import dataclass

from tfnmt.base.languages import same_language

Languages = tuple[str | None, str | None]


def differ(these: Languages, those: Languages) -> bool:
    """Whether a language that both name is not the same."""
    return any(this and that and not same_language(this, that) for this, that in zip(these, those, strict=True))


@dataclass(frozen=True, kw_only=True)
class CorpusFacts:
    source_lang: str | None
    target_lang: str | None
    pairs_read: int
    dropped: dict[str, int]  # by reason
    held_out: int
    training_examples: int  # after paragraphs are split and altered copies added
    target_tokens: int
    validation_offered: int
    validation_pairs: int
    validation_also_in_training: int
    corrections: bool = False  # a few pairs to fine-tune on, all trained on, so validation shows only how well they fit
    background_examples: int = 0
    background_dropped: int = 0
    replayed_examples: int = 0

    @property
    def languages(self) -> Languages:
        return self.source_lang, self.target_lang
