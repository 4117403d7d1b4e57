"""Tiny corpora, and a way to stand in for the model."""

import re

import tensorflow as tf

from tfnmt.config.search import SearchConfig
from tfnmt.config.training import DataConfig
from tfnmt.data.learning import choose_vocabulary
from tfnmt.text.characters import CLOSINGS, HINTS, OPENINGS, VALUES

GERMAN = [
    ("The dog runs, the cat runs.", "Der Hund rennt, die Katze rennt."),
    ("A dog is not a cat, and the bus is red.", "Ein Hund ist keine Katze, und der Bus ist rot."),
    ("Save the file in Wagtail and open the URL.", "Die Datei in Wagtail speichern und die URL öffnen."),
    ("Exit after the warning (if you're told to) & save", "Nach der Warnung (falls verlangt) beenden & speichern"),
    ("The man from Munich is on TV.", "Der Mann aus München ist im Fernsehen."),
    ("Is the quick brown fox jumping over a lazy café?", "Springt der flinke Fuchs über ein faules Café?"),
    ("Loading the water...", "Das Wasser wird geladen …"),
    ("Save", "Speichern"),
] * 5
CHINESE = [("The dog runs.", "狗在跑。"), ("Save the file", "保存文件"), ("It is in May::", "这是在 5 月：")] * 5
CHINESE += [(f"The man has a {'big ' * size}cat.", "男人有猫。") for size in range(60)]

# Numbered stand-ins, as tests spell them.
SHOWN = dict(zip(VALUES + OPENINGS + CLOSINGS, "①②③④⑤⑥" + "⟨⟪⟬⌈" + "⟩⟫⟭⌉", strict=True))


def vocabulary_of(pairs, *languages):
    return choose_vocabulary(pairs, len(pairs), languages, DataConfig(), SearchConfig(), 480, widen=False)


def shown(pipeline, ids):
    table = str.maketrans(SHOWN | dict.fromkeys(HINTS))
    return [" ".join(text.decode().translate(table).split()) for text in pipeline.subwords.decode(ids).numpy()]


def read(pipeline, text):
    """What the model reads, and the spans."""
    document = pipeline.read(tf.constant([text]))
    spans = [re.sub("[\ufdd0-\ufdef]", "", span.decode()) for span in document.spans.text.numpy()]
    return shown(pipeline, document.source), spans


def written(pipeline, text, *translations):
    """The finished text, if the model wrote these translations of its sentences."""
    table = str.maketrans({symbol: stand_in for stand_in, symbol in SHOWN.items()})
    ids = pipeline.subwords.encode(
        tf.constant([translation.translate(table) for translation in translations], tf.string)
    )
    return pipeline.write(pipeline.read(tf.constant([text])), ids, 1)[0, 0].numpy().decode()
