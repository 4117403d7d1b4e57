"""Starting TensorFlow quietly, with the settings that must be made before it loads.

Those change the whole process, so only commands, tools and tests call `start` and `tune_for_training`.
The library just imports TensorFlow, and takes it as its host has set it up.
"""

import ctypes
import os
import platform
import sys
import tempfile
from pathlib import Path

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
NVIDIA_DEVICES = Path("/dev")


def start(only_translating: bool = False) -> None:
    """Import TensorFlow. What it prints meanwhile is shown only if the import fails."""
    if "tensorflow" in sys.modules:
        return
    os.environ["KERAS_BACKEND"] = "tensorflow"
    # TensorFlow logs harmless fallbacks as errors. Real ones are raised, and fatal ones still print.
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")
    if platform.machine() == "x86_64":
        # oneDNN pays in training. Search meets so many shapes that it only spends time and memory on kernels.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0" if only_translating else "1")
    if only_translating:
        keep_freed_memory(64 << 20)
    with tempfile.TemporaryFile() as chatter:
        sys.stderr.flush()
        terminal = os.dup(2)
        os.dup2(chatter.fileno(), 2)
        try:
            import tensorflow as tf
            import tensorflow_text  # noqa: F401  (registers the ops in an export)

            tf.get_logger().setLevel("ERROR")
            tf.config.list_physical_devices()
            if only_translating:  # search is thousands of tiny ops, many on strings, which a GPU only slows
                tf.config.set_visible_devices([], "GPU")
            chatter.truncate(0)
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
            chatter.seek(0)
            os.write(2, chatter.read())


def tune_for_training() -> None:
    """Call before TensorFlow's first operation."""
    # A recurrent step's operations are small, so it pays more to run two at once than to share each out.
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(max(1, cores() // 2)))
    keep_freed_memory(512 << 20)


def keep_freed_memory(most_bytes: int) -> None:
    """By default glibc hands each large tensor back to the kernel, and the next step faults it in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(M_TRIM_THRESHOLD, most_bytes)


def release_freed_memory() -> None:
    """Hand back to the kernel what is free but scattered, which glibc would keep from other threads."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def has_unusable_gpu() -> bool:
    """Whether the driver shows a GPU that the user has not hidden, and TensorFlow could not open it."""
    import tensorflow as tf

    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return any(NVIDIA_DEVICES.glob("nvidia[0-9]*")) and not hidden and not tf.config.list_physical_devices("GPU")


def choose_precision(wanted: str) -> str:
    """bfloat16 where the hardware has it natively, float16 on older GPUs with tensor cores, else float32."""
    import tensorflow as tf

    if wanted != "auto":
        return wanted
    if gpus := tf.config.list_physical_devices("GPU"):
        capability = min(
            tf.config.experimental.get_device_details(gpu).get("compute_capability", (0, 0)) for gpu in gpus
        )
        return "bfloat16" if capability >= (8, 0) else "float16" if capability >= (7, 0) else "float32"
    cpu = Path("/proc/cpuinfo")
    native = cpu.exists() and {"avx512_bf16", "amx_bf16"} & set(cpu.read_text().split())
    # Without oneDNN, bfloat16 is slower than float32.
    return "bfloat16" if native and os.environ.get("TF_ENABLE_ONEDNN_OPTS") != "0" else "float32"
