services:
  serving:
    image: tensorflow/serving:2.20.0
    command:
      - --model_config_file=/models/models.config
      - --model_config_file_poll_wait_seconds=30
      - --allow_version_labels_for_unavailable_models=true
      - --enable_batching=true
      - --batching_parameters_file=/models/batching.config
      # Each caller holds a thread while it waits, and only those that have one can be merged.
      - --grpc_max_threads=256
      - --rest_api_num_threads=256
      # Operations this small gain nothing from being shared out. Batches run side by side instead.
      - --tensorflow_intra_op_parallelism=1
    volumes:
      - .:/models:ro
    # TF Serving has no authentication, so these listen on this machine only.
    ports:
      - 127.0.0.1:8500:8500
      - 127.0.0.1:8501:8501
    restart: unless-stopped
