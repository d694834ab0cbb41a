"""`run` and `diff`: how arguments reach a kernel, and how results come back."""

import ctypes
import gc
import shlex
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import warpsmith

SAXPY = "examples/saxpy.ll"


def kernel(parameters, body, name="k.ll"):
    Path(name).write_text(
        f"define ptx_kernel void @k({parameters}) {{\n"
        f"%i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n{body}\nret void\n}}\n"
        "declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"
    )
    return name


def adding(element):
    """y[i] = x[i * stride] + x[i * stride]"""
    return kernel(
        "ptr %x, i32 %stride, ptr %y",
        f"""%at = mul i32 %i, %stride
        %from = getelementptr {element}, ptr %x, i32 %at
        %to = getelementptr {element}, ptr %y, i32 %i
        %old = load {element}, ptr %from
        %new = {"add" if element[0] == "i" else "fadd"} {element} %old, %old
        store {element} %new, ptr %to""",
    )


def saxpy_launch(count=6):
    return {"block": 8, "args": [count, 2.0, np.arange(6, dtype=np.float32), np.ones((2, 3), np.float32)]}


def test_a_run_gives_arrays_like_its_arguments_and_leaves_those_alone():
    launch = saxpy_launch()
    after = warpsmith.run(SAXPY, **launch)
    after.require()
    assert after.buffers[3].tolist() == [[1, 3, 5], [7, 9, 11]]
    assert sorted(after.buffers) == [2, 3]
    assert (launch["args"][3] == 1).all()


@pytest.mark.parametrize(
    ("dtype", "element"),
    [("i1", "i8"), ("u8", "i64"), ("f2", "half"), ("f8", "double"), (ml_dtypes.bfloat16, "bfloat")],
)
def test_each_type_comes_back_as_it_went(dtype, element):
    x = np.arange(2000).astype(dtype)
    after = warpsmith.run(adding(element), block=64, args=[x, 1, np.zeros(64, dtype)])
    assert after.buffers[2].dtype == x.dtype
    assert (after.buffers[2] == x[:64] + x[:64]).all()


def test_a_view_is_passed_with_its_strides():
    x = np.arange(100, dtype=np.int32)
    after = warpsmith.run(adding("i32"), block=4, args=[x[90:70:-5], -5, np.zeros(4, np.int32)])
    assert after.buffers[2].tolist() == [180, 170, 160, 150]
    assert after.buffers[0].tolist() == [90, 85, 80, 75]


def test_arrays_that_overlap_alias():
    x = np.arange(9, dtype=np.int32)
    assert warpsmith.run(adding("i32"), block=8, args=[x, 1, x]).buffers[0].tolist() == [*range(0, 16, 2), 8]
    assert warpsmith.run(adding("i32"), block=8, args=[x, 1, x[1:]]).end == "race"


def test_a_view_keeps_its_alignment_and_its_end():
    wide = kernel("ptr %x", "store <4 x float> zeroinitializer, ptr %x, align 16")
    x = np.ones(16, np.float32)
    assert [warpsmith.run(wide, args=[view]).end for view in (x[4:8], x[1:5], x[4:7])] == [
        "finished",
        "misaligned",
        "out-of-bounds",
    ]


def test_a_tuple_is_a_struct():
    body = """%a = extractvalue {i8, ptr, half} %s, 0
        %p = extractvalue {i8, ptr, half} %s, 1
        %h = extractvalue {i8, ptr, half} %s, 2
        %b = sitofp i8 %a to half
        %c = fmul half %b, %h
        store half %c, ptr %p"""
    x = np.zeros(1, np.float16)
    after = warpsmith.run(kernel("{i8, ptr, half} %s, ptr %x", body), args=[(np.int8(-3), x, np.float16(1.5)), x])
    assert after.buffers[1].tolist() == [-4.5]


def test_poison_is_marked():
    after = warpsmith.run(kernel("ptr %x", "store i8 poison, ptr %x"), args=[np.zeros(2, np.int32)])
    assert after.undefined[0].tolist() == [True, False]


class Foreign:
    """Another library's tensor. With `code`, it has that type of DLPack in place of its own."""

    def __init__(self, array, code=None, device=1):
        self.array = array
        self.code = code
        self.device = device

    def __dlpack_device__(self):
        return self.device, 0

    def __dlpack__(self):
        capsule = self.array.__dlpack__()
        if self.code is not None:
            pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = pointer_of(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            ctypes.c_uint8.from_address(tensor + 20).value = self.code
        return capsule


class Versioned(Foreign):
    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


@pytest.mark.parametrize("tensor", [Foreign, Versioned])
def test_tensors_come_through_dlpack(tensor):
    x = np.arange(12, dtype=np.int32).reshape(3, 4)
    y = np.zeros(3, np.int32)
    warpsmith.run(adding("i32"), block=3, args=[tensor(x[:, 1]), 4, tensor(y)]).store()
    assert y.tolist() == [2, 10, 18]


def test_dlpack_brings_the_types_that_numpy_lacks():
    x = Foreign(np.array([1.5], ml_dtypes.bfloat16).view(np.uint16), code=4)
    after = warpsmith.run(adding("bfloat"), args=[x, 1, x])
    assert (after.buffers[2].dtype, after.buffers[2][0]) == (ml_dtypes.bfloat16, 3)
    with pytest.raises(ValueError, match="not in the CPU's memory"):
        warpsmith.run(SAXPY, args=[Foreign(np.zeros(1), device=2)])


def test_a_read_only_array_is_never_written():
    x = np.ones(1, np.int32)
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only array: arg0"):
        warpsmith.run(adding("i32"), args=[x, 1, x]).store()
    assert x[0] == 1


def test_a_result_prints_as_diff_does_and_raises_with_that_text():
    right = warpsmith.diff(SAXPY, compiler="own", **saxpy_launch())
    assert (right.verdict, right.compared, str(right)) == ("agree", 1, "agree  own  (all bits compared)")
    right.require()
    wrong = warpsmith.diff(SAXPY, compiler="own", **saxpy_launch(count=7))
    assert (wrong.verdict, bool(wrong)) == ("undefined-behaviour", False)
    with pytest.raises(AssertionError, match=r"(?s)undefined-behaviour.*arg2"):
        wrong.require()


def test_what_is_inconclusive_does_not_pass():
    result = warpsmith.diff(SAXPY, compiler="own", settings=warpsmith.Settings(max_steps=1), **saxpy_launch())
    assert result.verdict == "inconclusive"
    with pytest.raises(warpsmith.CheckFailed):
        result.require()


def test_bad_input_raises_the_message_of_the_program():
    with pytest.raises(warpsmith.Error, match="the kernel takes 4 arguments"):
        warpsmith.run(SAXPY, args=[1])
    with pytest.raises(TypeError, match="arg0 is a list"):
        warpsmith.run(SAXPY, args=[[1]])


def test_a_saved_case_repeats_its_finding_whatever_its_name():
    name = kernel("ptr %x", "store i32 1, ptr %x", name="-a b'$(c).ll")
    x = np.full(3, 7, np.uint8)
    result = warpsmith.diff(name, compiler="own", args=[x])
    x[:] = 0
    folder = result.save("bug")
    assert np.load(folder / "arg0.npy").tolist() == [7, 7, 7]
    command, report = (folder / "report.txt").read_text().split("\n", 1)
    assert subprocess.run(shlex.split(command)[1:], cwd=folder, capture_output=True, text=True).stdout == report
    with pytest.raises(FileExistsError):
        result.save("bug")


def test_no_files_outlast_a_result(tmp_path, monkeypatch):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    after = warpsmith.run(SAXPY, **saxpy_launch())
    assert list(scratch.iterdir())
    del after
    gc.collect()
    assert not list(scratch.iterdir())
