"""Drafts of messages, checked against their syntax."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from tfnmt.client.batching import RowTooLong
from tfnmt.inference.results import Draft
from tfnmt.pretranslation.document import Outcome
from tfnmt.pretranslation.syntax import Message, Shielded

WINDOW_TEXTS = 1024

# Texts, their contexts and their plural forms to drafts, as Translator.drafts takes and gives them.
Drafter = Callable[[list[str], list[str], list[int | None]], list[Draft]]


def draft_messages(
    messages: Iterable[Message], drafter: Drafter, advance: Callable[[int], object] = lambda count: None
) -> dict[Message, Draft | Outcome]:
    """Each message's draft, or the reason why it has none. `advance` is told how many more are done."""
    results: dict[Message, Draft | Outcome] = {}
    broken: dict[Message, Draft] = {}
    for window in windows(messages):
        drafts = call(drafter, {message: message.text for message in window})
        for message in window:
            if message not in drafts:
                results[message] = Outcome.TOO_LONG
            elif checked := accepted(message, drafts[message]):
                results[message] = checked
            else:
                broken[message] = drafts[message]
        advance(len(window))

    # Shielding hides the syntax from the model and the memory, so it is only the second attempt.
    shielded = {message: Shielded(message) for message in broken}
    retries = call(drafter, {message: shield.text for message, shield in shielded.items() if shield.originals})
    for message, first in broken.items():
        results[message] = Outcome.UNSAFE
        if retry := retries.get(message):
            band = Outcome.CLOSE.value if first.band == Outcome.KNOWN else first.band
            second = Draft(shielded[message].restored(retry.translation), retry.confidence, first.match, band)
            results[message] = accepted(message, second) or Outcome.UNSAFE
    return results


def accepted(message: Message, draft: Draft) -> Draft | None:
    translation = message.with_edges(draft.translation)
    accepts = message.accepts_approved if draft.band == Outcome.KNOWN else message.accepts
    return draft._replace(translation=translation) if accepts(translation) else None


def windows(messages: Iterable[Message]) -> Iterator[list[Message]]:
    """Messages of similar length, which batch well. All with one text are together, so it is translated once."""
    window: list[Message] = []
    ordered = sorted(dict.fromkeys(messages), key=lambda message: (len(message.text), message.text))
    for number, (_, same) in enumerate(groupby(ordered, key=lambda message: message.text), 1):
        window += same
        if number % WINDOW_TEXTS == 0:
            yield window
            window = []
    if window:
        yield window


def call(drafter: Drafter, texts: dict[Message, str]) -> dict[Message, Draft]:
    """The drafts of these texts, less any that is too long."""
    messages = list(texts)
    while messages:
        contexts, forms = [message.context for message in messages], [message.form for message in messages]
        try:
            return dict(zip(messages, drafter([texts[message] for message in messages], contexts, forms), strict=True))
        except RowTooLong as error:
            del messages[error.index]
    return {}
