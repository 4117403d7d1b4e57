"""The network, as Keras layers from token ids to probabilities.

Read `seq2seq.py`, `encoder.py`, `decoder.py` and `attention.py` in that order; they lead to the rest.
Nothing in `fast/` changes a result, so it can be skipped.

Notation, in every formula here:

    i = 1 … S   source positions        m_i    the encoder's state (Luong's h̄_s, Bahdanau's h_j)
    t = 1 … T   target steps            h_t    the decoder's state (Bahdanau's s_i)
    a_ti        attention weights       c_t    the context, Σ_i a_ti m_i
    y_t         the target token        h̃_t    the attentional state, from which y_t is predicted

Axes: `batch` counts sentences, and `rows` counts hypotheses: one for each sentence in training, and
`beams` side by side in search. `source` and `target` are lengths with padding. Widths are named as in
ModelConfig.

Papers:

    Bahdanau et al. 2015    Neural Machine Translation by Jointly Learning to Align and Translate
    Cho et al. 2014         Learning Phrase Representations using RNN Encoder-Decoder
    Cohn et al. 2016        Incorporating Structural Alignment Biases into an Attentional Neural Translation Model
    Luong et al. 2015       Effective Approaches to Attention-based Neural Machine Translation
    Sutskever et al. 2014   Sequence to Sequence Learning with Neural Networks
    Tu et al. 2016          Modeling Coverage for Neural Machine Translation
    Xu et al. 2015          Show, Attend and Tell
"""
