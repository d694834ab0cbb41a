"""`warpsmith.numba.check`"""

import math

import numpy as np
import pytest
from conftest import need

need("numba_cuda", "libNVVM")

from numba import cuda, float32

from warpsmith.numba import check


@cuda.jit(device=True)
def length(a, b):
    return math.sqrt(a * a + b * b)


def lengths(x, offset, out):
    row, column = cuda.grid(2)
    if row < out.shape[0] and column < out.shape[1]:
        out[row, column] = length(x[row, column], offset[0]) + offset[1]


@pytest.mark.parametrize("fastmath", [False, True])
def test_views_tuples_and_device_functions(fastmath):
    x = np.arange(24, dtype=np.float32).reshape(4, 6).T[::2]
    out = np.zeros((3, 4), np.float32)
    check(cuda.jit(lengths, fastmath=fastmath), (1, 2), (4, 2), x, (np.float32(3), 1), out).require()
    assert np.allclose(out, np.hypot(x, 3) + 1)


@cuda.jit
def reverse(x, wait, most):
    i = cuda.threadIdx.x
    tile = cuda.shared.array(0, float32)
    tile[i] = x[i]
    if wait:
        cuda.syncthreads()
    x[i] = tile[x.size - 1 - i]
    cuda.atomic.max(most, 0, x[i])


def test_a_missing_barrier_is_found():
    x, most = np.arange(64, dtype=np.float32), np.zeros(1, np.float32)
    result = check(reverse, 1, 64, x, False, most, shared_bytes=256, target="sm_80")
    assert result.verdict == "undefined-behaviour"
    check(reverse, 1, 64, x, True, most, shared_bytes=256, target="sm_80").require()
    assert (x.tolist(), most[0]) == (list(range(63, -1, -1)), 63)


@cuda.jit
def rotate(z, by, record):
    z[cuda.grid(1)] *= by * record.scale


def test_complex_numbers_and_records():
    z = np.array([1, 2j], np.complex64)
    record = np.array([(7, 2)], np.dtype([("tag", "i1"), ("scale", "f4")], align=True))[0]
    check(rotate, 1, 2, z, np.complex64(1j), record).require()
    assert z.tolist() == [2j, -4]
