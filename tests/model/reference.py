"""The model's formulas in plain NumPy, one unpadded sentence and one position at a time."""

import numpy as np

from tfnmt.base.ids import START


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def softmax(x):
    return np.exp(x - x.max()) / np.exp(x - x.max()).sum()


def rms(x):
    return x / np.sqrt(np.mean(x**2) + 1e-6)


def affine(layer, x):
    return x @ np.array(layer.kernel) + (0 if layer.bias is None else np.array(layer.bias))


def cell(kind, x, r, h, c):
    """From the input's and the state's shares of the gates."""
    if kind == "rnn":
        return np.tanh(x + r), c
    if kind == "gru":
        (xz, xr, xn), (hz, hr, hn) = np.split(x, 3), np.split(r, 3)
        z = sigmoid(xz + hz)
        return z * h + (1 - z) * np.tanh(xn + sigmoid(xr + hr) * hn), c
    i, f, g, o = np.split(x + r, 4)
    c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
    return sigmoid(o) * np.tanh(c), c


def encode(model, inputs):
    config = model.config
    for depth, directions in enumerate(map(model.encoder.directions, range(config.encoder_layers))):
        outputs, ends = [], []
        for number, layer in enumerate(directions):
            w, u, b = layer.get_weights()
            bx, bh = b if config.cell == "gru" else (b, 0)
            order = range(len(inputs))[:: -1 if number or config.reverse_source else 1]
            h = c = np.zeros(config.hidden_size)
            states = np.zeros((len(inputs), config.hidden_size))
            for i in order:
                h, c = cell(config.cell, inputs[i] @ w + bx, h @ u + bh, h, c)
                states[i] = h
            outputs.append(states)
            ends.append(h)
        inputs = np.hstack(outputs) + (inputs if depth and config.residual else 0)
    return inputs, np.hstack(ends)


def score(config, layer, q, m):
    if config.attention == "dot":
        return sum(q @ part for part in np.split(m, len(m) // len(q)))
    key = affine(layer.from_memory, m)
    if config.attention == "multiplicative":
        return q @ (0.25 * (rms(key) if config.normalise_keys else key))
    return affine(layer.collapse, np.tanh(affine(layer.from_query, q) + key))[0]


def attend(config, layer, q, memory, t, coverage):
    size, half = len(memory), config.window_size
    positions = np.arange(1, size + 1)
    scores = np.array([score(config, layer.score, q, m) for m in memory])
    if config.position_features or config.coverage:
        net = layer.alignment_bias
        for i in positions:
            features = [coverage[i - 1]] * config.coverage + list(np.log1p([t, i, size])) * config.position_features
            scores[i - 1] += affine(net.collapse, np.tanh(affine(net.mix, np.array(features))))[0]
    if config.window == "global":
        return softmax(scores)
    centre, scale = min(t, size), 1
    if config.window == "predictive":
        net = layer.window
        centre = size * sigmoid(affine(net.collapse, np.tanh(affine(net.from_query, q)))[0])
        scale = np.exp(-((positions - centre) ** 2) / (2 * (half / 2) ** 2))
    return softmax(np.where(abs(positions - centre) <= half, scores, -np.inf)) * scale


def forward(model, source, target):
    """Log-probabilities [target, vocabulary], attention [target, source], and the training loss."""
    config, output_layer, decoder = model.config, model.output_layer, model.decoder
    table, cells, attention = np.array(model.embedding.table), decoder.cells, decoder.attention
    embeddings = table * np.sqrt(config.embedding_size)
    memory, summary = encode(model, embeddings[source])
    hidden = np.split(np.tanh(affine(decoder.bridge, summary)), config.decoder_layers)
    carry, query, past = list(hidden), hidden[-1], [np.zeros(config.state_size)]
    fertility = 3 * sigmoid(affine(attention.to_fertility, memory)[:, 0]) if config.fertility else np.ones(len(source))
    output, weights, log_probs = np.zeros(config.embedding_size), [], []

    def context_for(q, t):
        if config.attention == "none":
            weights.append(np.zeros(len(source)))
            return affine(decoder.from_summary, summary) if config.summary == "every-step" else 0
        a = attend(config, attention, q, memory, t, sum(weights) / np.maximum(fertility, 0.1))
        weights.append(a)
        return affine(attention.to_values, a @ memory) + 0.5 * config.lexical_shortcut * a @ embeddings[source]

    for t, token in enumerate([START, *target[:-1]], 1):
        early = config.query == "previous" or config.summary == "every-step"
        context = context_for(query, t) if early else None
        extras = [(decoder.feed_attentional, output)] * config.input_feeding + [(decoder.feed_context, context)] * early
        query = embeddings[token]
        for depth in range(config.decoder_layers):
            x = affine(cells.from_input[depth], query)
            x = x + (0 if depth else sum(affine(*extra) for extra in extras))
            r = affine(cells.from_state[depth], hidden[depth])
            hidden[depth], carry[depth] = cell(config.cell, x, r, hidden[depth], carry[depth])
            query = hidden[depth] + (query if depth and config.residual else 0)
        total = affine(decoder.from_hidden, query) + (context if early else context_for(query, t))
        if config.self_attention:
            own = decoder.self_attention
            total += affine(own.to_output, softmax(np.array(past) @ affine(own.from_query, query)) @ past)
            past.append(query)
        output = np.tanh(total)
        features = rms(affine(output_layer.to_features, output)) * np.array(output_layer.gain)
        log_probs.append(np.log(softmax(table @ features + np.array(output_layer.bias))))

    smoothed = np.eye(len(table))[target] * (1 - config.label_smoothing) + config.label_smoothing / len(table)
    loss = -np.sum(smoothed * log_probs) + config.attention_penalty * np.sum((fertility - sum(weights)) ** 2)
    return np.array(log_probs), np.array(weights), loss
