import pytest
import tensorflow as tf

from tests.text.corpora import GERMAN, vocabulary_of
from tfnmt.config.search import SearchConfig
from tfnmt.text.pipeline import Pipeline


@pytest.fixture(scope="session")
def vocabulary():
    return vocabulary_of(GERMAN, "en", "de")


@pytest.fixture(scope="session")
def pipeline(vocabulary):
    pipeline = Pipeline(vocabulary, SearchConfig())
    pipeline.read = tf.function(pipeline.read, input_signature=[tf.TensorSpec([None], tf.string)], autograph=False)
    return pipeline
