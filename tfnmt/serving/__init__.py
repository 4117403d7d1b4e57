"""`tfnmt serve`, which answers as TF Serving and LibreTranslate do.

A request passes from its protocol (`grpc_server`, or `http_server` with `rest` and `libretranslate`) to `service`,
which checks it, and on to `batcher`, which runs it on a model from `registry`.
"""
