import queue
import threading
import time

import numpy as np
import pytest
import tensorflow as tf

from tfnmt.config.serving import ServerConfig
from tfnmt.serving.batcher import Batcher, Call
from tfnmt.serving.errors import Refusal
from tfnmt.serving.service import call_of


class Echo:
    """A model that holds each batch until the test lets it go."""

    def __init__(self):
        self.started, self.permits = queue.Queue(), threading.Semaphore(0)

    def predict(self, signature, inputs, outputs, seconds):
        self.started.put([text[:1].decode() for text in inputs["text"]])
        if inputs["text"][0] != b"!":
            assert self.permits.acquire(timeout=30)
        return {"echo": inputs["text"]}

    def next_batch(self):
        return "".join(self.started.get(timeout=30))

    def run_batches(self, count):
        self.permits.release(count)
        return [self.next_batch() for _ in range(count)]


def setting_up(**limits):
    """A model whose one worker in each lane is to be fed by `submit`, with a row of `size` bytes for each letter."""
    model, batcher = Echo(), Batcher(1, ServerConfig(**limits))

    def submit(letters, size=1, signature="a", is_padded=False, seconds=None, **inputs):
        text = np.array([letter.encode() * size for letter in letters], object)
        return batcher.submit(Call(model, signature, (), is_padded), {"text": text} | inputs, seconds)

    return model, submit


def letters_of(result):
    return "".join(text[:1].decode() for text in result.result(30)["echo"])


def test_waiting_requests_are_merged_and_the_queue_is_bounded():
    model, submit = setting_up(max_batch_size=3, max_queued_rows=5)
    results = [submit("a")]
    assert model.next_batch() == "a"
    results += [submit("bc"), submit("d", signature="other"), submit("e"), submit("f")]
    with pytest.raises(Refusal, match="queue is full"):
        submit("g")
    assert model.run_batches(3) == ["bce", "d", "f"]
    model.permits.release()
    assert [letters_of(result) for result in results] == ["a", "bc", "d", "e", "f"]


def test_a_sentence_never_waits_for_documents_even_when_their_queue_is_full():
    model, submit = setting_up(max_request_bytes=100_000)
    submit("a", 100_000)
    model.next_batch()
    waiting = [submit("b", 100_000) for _ in range(4)]
    with pytest.raises(Refusal, match="queue is full"):
        submit("c", 100_000)
    assert letters_of(submit("!")) == "!"
    waiting[0].cancel()
    submit("c", 100_000)  # in the room that the cancelled one left
    model.permits.release(5)


def test_long_requests_take_turns_and_come_back_whole():
    model, submit = setting_up()
    first = submit("abcde", 10_000)
    assert model.next_batch() == "ab"
    second = submit("xyz", 10_000)
    assert model.run_batches(3) == ["xy", "cd", "ze"]
    model.permits.release()
    assert (letters_of(first), letters_of(second)) == ("abcde", "xyz")


def test_padded_outputs_are_neither_merged_nor_cut():
    model, submit = setting_up()
    submit("a", 2000)
    model.next_batch()
    for letters, size in (("bc", 2000), ("d", 2000), ("efg", 15_000)):
        submit(letters, size, is_padded=True)
    assert model.run_batches(3) == ["bc", "d", "efg"]
    model.permits.release()


def test_the_signatures_say_what_is_padded(registry):
    export = registry.live["demo"].model
    assert not call_of(export, "").is_padded and not call_of(export, "detailed", ["confidence", "status"]).is_padded
    assert call_of(export, "detailed").is_padded and call_of(export, "guided", ["attention"]).is_padded


def test_cancelled_and_expired_requests_run_no_further():
    model, submit = setting_up()
    cancelled = submit("abc", 20_000)
    model.next_batch()
    expired, last = submit("de", 20_000, seconds=0.001), submit("f", 20_000)
    cancelled.cancel()
    time.sleep(0.002)
    model.permits.release(2)
    assert letters_of(last) == model.next_batch() == "f" and model.started.empty()
    assert expired.exception(30).code.name == "DEADLINE_EXCEEDED"


def test_a_deadline_stops_search_within_a_row(registry):
    row = b"The teacher bought three books. " * 3000
    with pytest.raises(tf.errors.DeadlineExceededError):
        registry.live["demo"].model.predict("serving_default", {"text": np.array([row], object)}, seconds=0.01)


def test_the_limit_counts_text_and_beams():
    _, submit = setting_up(max_request_bytes=1000)
    with pytest.raises(Refusal, match="counts as 1,002 bytes"):
        submit("ab", 501)
    with pytest.raises(Refusal, match="counts as 1,600 bytes"):
        submit("a", 500, beam_size=np.array([2**31 - 1], np.int32))
