"""Embeddings to start training from, made of the corpus's own counts.

A small corpus shows most words only a few times, which is too few for gradients to move a random vector far.
Counting uses each sighting at once. Words that have like neighbours get like vectors (Levy and Goldberg 2014),
and each is then drawn towards its translations.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfnmt.data.batching import EncodedPairs

MOST_PAIRS = 100_000  # of each part of the corpus
MOST_TOKENS = 2_000_000  # whose neighbours are counted
MOST_CELLS = 6_000_000  # pairs of a source and a target position that are aligned
DISTANCES = (1, 2)  # of neighbours; each counts as 1 / its distance
POWER_ITERATIONS = 3
ALIGNMENT_ITERATIONS = 5
DIAGONAL_TENSION = 4.0
LEAST_LINKS = 0.02  # two tokens with fewer expected links are no translations

Sentences = Sequence[np.ndarray]


class Sparse(NamedTuple):
    """The entries of a matrix that are not 0. All are [entries]."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    def transposed(self) -> Sparse:
        return Sparse(self.columns, self.rows, self.values)

    def times(self, dense: np.ndarray, height: int) -> np.ndarray:
        """[height, width], from `dense` [columns, width]."""
        places = np.stack([self.rows, self.columns], axis=1)
        with tf.device("CPU"):  # where sums come in a fixed order
            matrix = tf.SparseTensor(places, self.values.astype(np.float32), [height, len(dense)])
            return tf.sparse.sparse_dense_matmul(matrix, dense.astype(np.float32)).numpy()


def word_vectors(parts: Sequence[EncodedPairs], random: np.ndarray) -> np.ndarray:
    """Vectors of length 1, [vocabulary, width]. Each keeps a share of its `random` one, so no two are the same."""
    pairs = [pair for part in parts for pair in zip(*part.sample(MOST_PAIRS), strict=True)]
    pairs.sort(key=lambda pair: len(pair[0]) * len(pair[1]))  # short pairs cost least, and align most surely
    tokens = np.concatenate([side for pair in pairs for side in pair])[:MOST_TOKENS]
    vectors = unit(unit(random) + unit(by_neighbours(tokens, random)))

    cells = np.cumsum([len(source) * len(target) for source, target in pairs])
    sources, targets = zip(*pairs[: 1 + np.searchsorted(cells, MOST_CELLS)], strict=True)
    return unit(vectors + of_translations(expected_links(sources, targets, len(random)), vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)


def by_neighbours(tokens: np.ndarray, random: np.ndarray) -> np.ndarray:
    """The leading left singular vectors of `association`, [vocabulary, width]. An unseen token's row is 0."""
    size = len(random)
    matrix, basis = association(tokens, size), random
    for _ in range(POWER_ITERATIONS):
        basis, _ = np.linalg.qr(matrix.times(matrix.transposed().times(basis, 2 * size), size))
    # Of the rotations of that basis, take the one nearest to `random`: it is the same on every worker.
    left, _, right = np.linalg.svd(basis.T @ random, full_matrices=False)
    return (basis @ left @ right) * np.isin(np.arange(size), matrix.rows)[:, None]


def association(tokens: np.ndarray, size: int) -> Sparse:
    """max(0, log P(context | token) / P(context)), [size, 2 × size]. A context is a token after, or one before."""
    tokens, cells, weights = tokens.astype(np.int64), [], []
    for distance in DISTANCES:
        earlier, later = tokens[:-distance], tokens[distance:]
        cells += [earlier * 2 * size + later, later * 2 * size + size + earlier]
        weights.append(np.full(2 * len(later), 1 / distance))
    distinct, cell = np.unique(np.concatenate(cells), return_inverse=True)
    counts = np.bincount(cell, np.concatenate(weights))
    token, context = np.divmod(distinct, 2 * size)
    smoothed = np.bincount(context, counts) ** 0.75  # or rare contexts would count for too much
    ratio = counts / np.bincount(token, counts)[token] / (smoothed / smoothed.sum())[context]
    return Sparse(token[ratio > 1], context[ratio > 1], np.log(ratio[ratio > 1]))


def expected_links(sources: Sentences, targets: Sentences, size: int) -> Sparse:
    """How often each source token is aligned with each target token, [size, size].

    This is IBM's Model 1 (Brown et al. 1993), drawn to the diagonal (Dyer et al. 2013), and trained in both
    directions so that they agree (Liang et al. 2006).
    """
    places = every_pair_of_places(sources, targets)  # two [cells]
    source_tokens, target_tokens = (np.concatenate(side).astype(np.int64) for side in (sources, targets))
    distinct, cell = np.unique(source_tokens[places[0]] * size + target_tokens[places[1]], return_inverse=True)
    source, target = np.divmod(distinct, size)
    prior = np.exp(-DIAGONAL_TENSION * np.abs(how_far(sources)[places[0]] - how_far(targets)[places[1]]))

    def posterior(links: np.ndarray, given: np.ndarray, explained: np.ndarray) -> np.ndarray:
        """Each `explained` place shares one link among the other side's places, by P(its token | `given`)."""
        likelihood = prior * (links / (np.bincount(given, links)[given] + 1))[cell]
        return likelihood / np.bincount(explained, likelihood)[explained]

    links = np.full(len(distinct), 1e-12)
    for _ in range(ALIGNMENT_ITERATIONS):
        agreed = np.sqrt(posterior(links, source, places[1]) * posterior(links, target, places[0]))
        links = np.bincount(cell, agreed) + 1e-12
    return Sparse(*(field[links > LEAST_LINKS] for field in (source, target, links)))


def every_pair_of_places(sources: Sentences, targets: Sentences) -> tuple[np.ndarray, np.ndarray]:
    """Each source place with each target place of its sentence. Places count through all of a side's sentences."""
    source_lengths, target_lengths = (np.array([len(sentence) for sentence in side]) for side in (sources, targets))
    partners = np.repeat(target_lengths, source_lengths)  # [source places]
    first_partner = np.repeat(np.cumsum(target_lengths) - target_lengths, source_lengths)
    source_place = np.repeat(np.arange(len(partners)), partners)
    return source_place, np.arange(len(source_place)) + (first_partner - np.cumsum(partners) + partners)[source_place]


def how_far(sentences: Sentences) -> np.ndarray:
    """How far each place is through its sentence, from 0 to 1."""
    return np.concatenate([(np.arange(len(sentence)) + 0.5) / len(sentence) for sentence in sentences])


def of_translations(links: Sparse, vectors: np.ndarray) -> np.ndarray:
    """For each token of either side, a sum of its translations' vectors. One that is always the same counts as 1."""
    size = len(vectors)
    totals = 1 + np.bincount(links.rows, links.values, size) + np.bincount(links.columns, links.values, size)
    shares = links._replace(values=links.values / np.sqrt(totals[links.rows] * totals[links.columns]))
    return shares.times(vectors, size) + shares.transposed().times(vectors, size)
