import numpy as np

from tfnmt.client.batching import BATCH_ROWS, as_rows, in_batches


def test_each_distinct_row_is_sent_once_and_results_keep_their_order():
    texts = as_rows([f"text {number % 150}" for number in range(400)])
    options = np.array([[number // 399, 0] for number in range(400)])
    batches = []

    def call(inputs):
        batches.append(len(inputs["text"]))
        return [(text, option[0]) for text, option in zip(inputs["text"], inputs["options"], strict=True)]

    assert in_batches(call, {"text": texts, "options": options}, 2) == list(zip(texts, options[:, 0], strict=True))
    assert sum(batches) == 151 and max(batches) == BATCH_ROWS
