"""The mode, the seed, threads and the log."""

import operator

from caffe import _native
from caffe.proto import caffe_pb2

TRAIN: int = caffe_pb2.TRAIN
TEST: int = caffe_pb2.TEST


def set_mode_cpu() -> None:
    """Computes on the CPU, which is the default."""
    _native.set_gpu_mode(False)


def set_mode_gpu() -> None:
    """Computes on a GPU. Where there is none, it warns and uses the CPU."""
    _native.set_gpu_mode(True)


def set_device(device: int) -> None:
    """Chooses the GPU, by its number."""
    _native.set_device(device)


def set_random_seed(seed: int) -> None:
    """Restarts the random numbers of this thread, and of each net that it runs next."""
    _native.set_random_seed(operator.index(seed) % 2**64)


def get_num_threads() -> int:
    """The number of threads that compute."""
    return _native.thread_count()


def set_num_threads(count: int) -> None:
    """Sets the number of threads that compute, in place of OMP_NUM_THREADS."""
    _native.set_thread_count(count)


def init_log(level: int = 0, stderr: bool = True) -> None:
    """Logs from `level` up: 0 is everything, 1 warnings, 2 errors."""
    _native.set_log_level(level, stderr)


def log(message: str) -> None:
    """Writes a line to Doppio's log."""
    _native.log(message)


def has_nccl() -> bool:
    return False
