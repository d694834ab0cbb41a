"""`warpsmith.triton.check`"""

import shlex
import subprocess

import ml_dtypes
import numpy as np
import pytest
from conftest import need

need("triton")

import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

from warpsmith.triton import Tensor, check


def numbers(*shape, dtype=np.float32):
    return np.random.default_rng(shape).integers(-4, 5, shape).astype(dtype)


@triton.jit
def scale(x, y, n, by, bias=None, TILE: tl.constexpr = 512, MASKED: tl.constexpr = True):
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)
    live = i < n if MASKED else i >= 0
    value = tl.load(x + i, live).to(tl.float32) * by
    if bias is not None:
        value += tl.load(bias)
    tl.store(y + i, value, live)


@triton.jit
def product(a, b, c, N: tl.constexpr):
    at = tl.arange(0, N)[:, None] * N + tl.arange(0, N)[None, :]
    tl.store(c + at, tl.dot(tl.load(a + at), tl.load(b + at)))


def test_results_go_into_the_arrays_and_ptxas_is_checked_too():
    x, y = numbers(600, dtype=ml_dtypes.bfloat16), np.zeros(600, ml_dtypes.float8_e4m3fn)
    result = check(scale, lambda meta: (triton.cdiv(meta["n"], meta["TILE"]),), x, y, np.int64(600), by=0.5)
    assert [it["verdict"] for it in result.results] == ["agree", "agree"], result
    assert (y.astype(np.float32) == x.astype(np.float32) / 2).all()


@pytest.mark.parametrize(("start", "load"), [(0, "ld.global.v4"), (1, "ld.global.b32")])
def test_it_specialises_on_the_alignment_of_a_view(start, load):
    x, y = numbers(600)[start:], np.zeros(512, np.float32)
    result = check(scale, (1,), x, y, 512, 1, np.ones(1, np.float32), target="sm_80")
    result.require()
    assert (y == x[:512] + 1).all()
    assert load in (result.save("case") / "scale.ptx").read_text()


def test_a_fault_leaves_the_arrays_alone_and_can_be_saved():
    y = np.zeros(600, np.float32)
    result = check(scale, (2,), numbers(600), y, 600, 2.0, MASKED=False)
    assert (result.verdict, y.any()) == ("undefined-behaviour", False)
    assert "memory x" in str(result)
    folder = result.save("bug")
    command = shlex.split((folder / "report.txt").read_text().splitlines()[0])[1:]
    assert subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout == f"{result}\n"


def test_the_back_end_of_a_saved_case_is_tritons_own():
    folder = check(scale, (1,), numbers(9), np.zeros(9, np.float32), 9, 2.0).save("case")
    lines = (folder / "report.txt").read_text().splitlines()
    back_end = shlex.split(next(line for line in lines if line.startswith("$ reduce scale.ll")))[-1]
    subprocess.run(shlex.split(back_end.format_map({"in": "scale.ll", "out": "again.ptx"})), cwd=folder, check=True)
    assert (folder / "again.ptx").read_text() == (folder / "scale.ptx").read_text()


@pytest.mark.parametrize(("target", "blocks"), [("sm_80", 1), ("sm_90", 1), ("sm_90", 2), ("sm_100", 1)])
def test_a_product_on_tensor_cores(target, blocks):
    a, b = numbers(2, 64, 64, dtype=np.float16)
    c = np.zeros((64, 64), np.float32)
    check(product, (1,), a, b, c, N=64, target=target, num_ctas=blocks).require()
    assert (c == a.astype(np.float32) @ b).all()


@triton.jit
def square_sum(x, out):
    value = tl.load(x + tl.arange(0, 128))
    tl.store(out, tl.sum(value * value))


def test_a_sum_whose_lanes_round_differently():
    x, out = np.random.default_rng(0).standard_normal(128, np.float32), np.zeros(1, np.float32)
    result = check(square_sum, (1,), x, out, target="sm_80", enable_fp_fusion=True)
    assert [it["verdict"] for it in result.results] == ["agree", "agree"], result
    assert np.isclose(out[0], x @ x)


@triton.jit
def copy_tile(source, pair, TILE: tl.constexpr):
    y, rows = pair
    destination = tl.make_tensor_descriptor(y, [rows, TILE], [TILE, 1], [TILE, TILE])
    destination.store([tl.program_id(0) * TILE, 0], source.load([tl.program_id(0) * TILE, 0]))


@pytest.mark.parametrize("target", ["sm_80", "sm_90"])
def test_descriptors_from_the_host_and_from_the_kernel(target):
    x, y = numbers(20, 32)[:, 4:17], np.ones((20, 16), np.float32)
    source = TensorDescriptor.from_tensor(Tensor(x), [16, 16])
    check(copy_tile, (2,), source, (y, 20), TILE=16, target=target).require()
    assert (y == np.pad(x, ((0, 0), (0, 3)))).all()


def tuned(*tiles):
    configs = [triton.Config({"TILE": tile}) for tile in tiles]
    return triton.autotune(configs, key=["n"])(triton.heuristics({"MASKED": lambda it: it["n"] % 128 != 0})(scale))


def test_every_configuration_is_checked_on_the_same_inputs():
    def grid(meta):
        return (triton.cdiv(128, meta["TILE"]),)

    x = np.ones(128, np.float32)
    check(tuned(64, 128), grid, x, x, 128, 2.0).require()
    assert (x == 2).all()
    result = check(tuned(128, 256), grid, x, x, 128, 2.0)
    assert result.verdict == "undefined-behaviour"
    assert str(result).startswith("with TILE: 256")


@triton.jit
def newest(out):
    tl.store(out, 1 if tl.target_info.cuda_capability_geq(9) else 2)


def test_a_kernel_sees_the_named_target_and_triton_keeps_its_driver():
    out = np.zeros(2, np.int32)
    before = triton.runtime.driver._active
    check(newest, (1,), out[:1], target="sm_90")
    check(newest, (1,), out[1:], target="sm_80")
    assert out.tolist() == [1, 2]
    assert triton.runtime.driver._active is before


@triton.jit
def asserting(out, n):
    tl.store(out, n)
    tl.device_assert(n > 5, "too few")


def test_a_failed_assertion_does_not_pass():
    out = np.zeros(1, np.int32)
    assert not check(asserting, (1,), out, 3, debug=True)
    assert out[0] == 0
