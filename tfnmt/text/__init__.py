"""Text in the graph. `pipeline.py` has the steps in their order:

    raw rows -> glossary -> spans, numbers, names -> sentences -> stand-ins -> form -> subwords -> ids

and writing a translation undoes them from the right. `conventions.py` and `vocabulary.py` hold what they learn.
"""
