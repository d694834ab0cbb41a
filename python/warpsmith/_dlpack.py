"""Views another library's tensor as an array. `numpy.from_dlpack` would refuse bfloat16 and the 8-bit floats."""

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CPU_DEVICES = (1, 3)  # kDLCPU, and kDLCUDAHost, which is pinned memory
_READ_ONLY = 1
# What every library aligns an allocation to, so the rest of an address is a view's offset.
_ALIGNMENT = 16

# By DLDataTypeCode.
_KINDS = {0: "int", 1: "uint", 2: "float", 5: "complex"}
_BOOL = 6
_NARROW_FLOATS = {4: "bfloat16", 10: "float8_e4m3fn", 12: "float8_e5m2"}


class _Tensor(ctypes.Structure):
    """DLTensor."""

    _fields_ = (
        ("data", ctypes.c_size_t),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class _Versioned(ctypes.Structure):
    """DLManagedTensorVersioned. The older DLManagedTensor starts with its tensor."""

    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", _Tensor),
    )


_name_of = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Loan:
    """A tensor's bytes, for NumPy. The capsule is never consumed, so it frees the tensor when this goes."""

    def __init__(self, capsule: object, address: int, size: int, read_only: bool) -> None:
        self.capsule = capsule
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (size,), "data": (address, read_only)}


def view(source: Any) -> NDArray[Any]:
    """An array that shares the memory of `source`."""
    if source.__dlpack_device__()[0] not in _CPU_DEVICES:
        raise ValueError("this tensor is not in the CPU's memory; copy it there first")
    try:
        capsule = source.__dlpack__(max_version=(1, 1))
    except TypeError:
        capsule = source.__dlpack__()
    name = _name_of(capsule)
    if name == b"dltensor_versioned":
        managed = _Versioned.from_address(_pointer_of(capsule, name))
        tensor = managed.tensor
        read_only = bool(managed.flags & _READ_ONLY)
    else:
        tensor = _Tensor.from_address(_pointer_of(capsule, name))
        read_only = False

    dtype = _dtype(tensor)
    shape = tensor.shape[: tensor.ndim]
    if 0 in shape:
        return np.empty(shape, dtype)
    dense = [int(np.prod(shape[axis + 1 :])) for axis in range(tensor.ndim)]
    strides = [step * dtype.itemsize for step in (tensor.strides[: tensor.ndim] if tensor.strides else dense)]
    reaches = [(length - 1) * stride for length, stride in zip(shape, strides, strict=True)]
    first = tensor.data + tensor.byte_offset
    low = (first + sum(reach for reach in reaches if reach < 0)) // _ALIGNMENT * _ALIGNMENT
    high = first + sum(reach for reach in reaches if reach > 0) + dtype.itemsize
    memory = np.asarray(_Loan(capsule, low, high - low, read_only))
    return np.ndarray(shape, dtype, memory, first - low, strides)


def _dtype(tensor: _Tensor) -> np.dtype[Any]:
    if tensor.lanes == 1 and tensor.code in _KINDS:
        return np.dtype(f"{_KINDS[tensor.code]}{tensor.bits}")
    if tensor.lanes == 1 and tensor.code == _BOOL:
        return np.dtype(bool)
    if tensor.lanes == 1 and tensor.code in _NARROW_FLOATS:
        import ml_dtypes

        narrow: type[np.generic] = getattr(ml_dtypes, _NARROW_FLOATS[tensor.code])
        return np.dtype(narrow)
    raise TypeError(f"warpsmith has no element of DLPack's type {tensor.code}; view the tensor as integers")
