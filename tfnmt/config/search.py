"""The settings of translation."""

from dataclasses import dataclass

from tfnmt.config.schema import Config, setting

MAX_BEAM_SIZE = 16
MAX_ROW_BYTES = 100_000


@dataclass(frozen=True, kw_only=True)
class SearchConfig(Config):
    """Search"""

    beam_size: int = setting(5, "hypotheses kept; 1 is greedy", least=1, below=MAX_BEAM_SIZE + 1)
    beam_margin: float = setting(
        2.5, "drop hypotheses this far behind in log-probability; 0 keeps all", least=0, below=1000, before=2.5
    )
    length_penalty: float = setting(1.0, "power of the length that divides scores", least=0, below=10)
    coverage_penalty: float = setting(0.0, "weight of the penalty on unattended source tokens", least=0)
    omission_penalty: float = setting(
        0.3, "as --coverage-penalty, but divided by the length too", least=0, below=1000, before=0.0
    )
    # An older run's length penalty was chosen with no guard, so it gets only enough of this one to stop its loops.
    repeat_penalty: float = setting(8.0, "cost of a repeat that the source lacks", least=0, below=1000, before=1.0)
    shortlist: bool = setting(True, "score only the tokens that training saw beside the source's; faster")
    protect: bool = setting(True, "carry numbers, addresses, placeholders and tags through unchanged")
    split_sentences: bool = setting(True, "translate a paragraph sentence by sentence")
