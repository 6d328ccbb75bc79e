"""Read the files of `torch.save` without importing or calling anything that they name.

`torch.load(weights_only=True)` rejects the formats before PyTorch 1.6, and any checkpoint that
holds an object of an unlisted class. Here the pickle builds only records that describe tensors,
and every other class becomes an inert placeholder.
"""

import pickle
import struct
import tarfile
import zipfile
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple

import torch
from torch import Tensor

LEGACY_MAGIC_NUMBER = 0x1950A86A20F9469CFC6C
# Quantised storages are read as plain integers, since PyTorch deprecates their dtypes.
STORAGE_DTYPES = {
    "FloatStorage": torch.float32, "DoubleStorage": torch.float64, "HalfStorage": torch.float16,
    "BFloat16Storage": torch.bfloat16, "LongStorage": torch.int64, "IntStorage": torch.int32,
    "ShortStorage": torch.int16, "CharStorage": torch.int8, "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool, "QInt8Storage": torch.int8, "QUInt8Storage": torch.uint8,
    "QInt32Storage": torch.int32, "ComplexFloatStorage": torch.complex64,
    "ComplexDoubleStorage": torch.complex128, "UntypedStorage": torch.uint8,
}  # fmt: skip


class Placeholder(dict[Any, Any]):
    """Stands for an object of any class. It keeps only dictionary items, which may be tensors."""

    class_name = ""

    def __init__(self, *_: Any, **__: Any) -> None: ...

    def __hash__(self) -> int:  # type: ignore[override]
        return id(self)

    def __call__(self, *_: Any, **__: Any) -> Placeholder:
        return self

    def _discard(self, *_: Any) -> None: ...

    __setstate__ = append = extend = add = _discard


class Storage(NamedTuple):
    key: Any
    dtype: torch.dtype
    offset: int = 0  # of a view, in elements


class TensorRecord(NamedTuple):
    storage: Storage
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    quantisation: tuple[Any, ...] = ()  # the scale, the zero point and, if per channel, the axis


@dataclass(frozen=True)
class Checkpoint:
    content: Any  # the saved object, with a TensorRecord for each tensor
    storages: dict[Any, Tensor]  # by key, as bytes
    ignored_classes: list[str]

    def build_tensor(self, record: TensorRecord) -> Tensor:
        """Return the tensor on the CPU. A quantised one is converted to float32."""
        storage = self.storages[record.storage.key].view(record.storage.dtype)
        tensor = storage.as_strided(
            record.shape, record.strides, record.storage.offset + record.offset
        )
        if not record.quantisation:
            return tensor
        if tensor.numel() > storage.numel():
            raise ValueError("a quantised tensor is larger than its storage")
        scale, zero_point, *axis = record.quantisation
        if axis:
            shape = [-1 if index == axis[0] else 1 for index in range(tensor.dim())]
            scale, zero_point = (self.build_tensor(x).reshape(shape) for x in (scale, zero_point))
        return (tensor.float() - torch.as_tensor(zero_point).float()) * torch.as_tensor(
            scale
        ).float()


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes], ignored_classes: list[str]) -> None:
        super().__init__(file, encoding="latin1")  # Python 2 pickled binary data as str
        self.ignored_classes = ignored_classes
        self.storages: dict[Any, Storage] = {}
        self.tensors: dict[int, TensorRecord] = {}  # the tar format stores them outside the pickle

    def find_class(self, module: str, name: str) -> Any:
        """Return a new callable each time, since a pickle can set attributes on what it gets."""
        match module.removesuffix(".cuda").removesuffix(".storage"), name:
            case "collections", "OrderedDict":
                return OrderedDict
            case "torch", _ if name in STORAGE_DTYPES:
                return STORAGE_DTYPES[name]
            case "torch", _ if isinstance(dtype := vars(torch).get(name), torch.dtype):
                return dtype
            case "torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2":
                return lambda *fields: TensorRecord(*fields[:4])
            case "torch._utils", "_rebuild_tensor_v3":
                return lambda storage, *fields: TensorRecord(
                    Storage(storage.key, fields[5]), *fields[:3]
                )
            case "torch._utils", "_rebuild_qtensor":
                return lambda *fields: TensorRecord(*fields[:4], quantisation=fields[4][1:])  # type: ignore[misc]
            case "torch._utils", "_rebuild_parameter" | "_rebuild_parameter_with_state":
                return lambda record, *_: record
            case "torch.nn.parameter", "Parameter":
                return lambda record, *_: record
            case "torch._tensor", "_rebuild_from_type_v2":
                return lambda rebuild, _, arguments, __: rebuild(*arguments)
        self.ignored_classes.append(f"{module}.{name}")
        return type("Placeholder", (Placeholder,), {"class_name": f"{module}.{name}"})

    def persistent_load(self, saved_id: Any) -> Any:
        match saved_id:
            case ("storage", torch.dtype() as dtype, key, _, _, *view):
                self.storages.setdefault(key, Storage(key, dtype))
                return Storage(key, dtype, view[0][1] if any(view) else 0)
            case ("module", module_class, *_) | (type() as module_class, *_):
                return module_class
        return self.tensors[int(saved_id)]


def read_checkpoint(path: Path) -> Checkpoint:
    """Read any of the three formats of `torch.save`. A damaged file can raise any exception."""
    with path.open("rb") as file:
        header = file.read(262)
        file.seek(0)
        if header.startswith(b"PK\x03\x04"):
            return _read_zip(path)
        return _read_tar(file) if header[257:] == b"ustar" else _read_legacy(file)


def _read_zip(path: Path) -> Checkpoint:
    """PyTorch 1.6 and later: a pickle, and a member for each storage."""
    ignored_classes: list[str] = []
    with zipfile.ZipFile(path) as archive:
        members = {member.filename.partition("/")[2]: member for member in archive.infolist()}
        if "constants.pkl" in members:
            raise ValueError("it is TorchScript")
        if "data.pkl" not in members:
            raise pickle.UnpicklingError
        if sum(member.file_size for member in members.values()) > 100 * path.stat().st_size:
            raise ValueError("it expands to over 100 times its size")

        def open_member(name: str) -> IO[bytes]:
            if not members[name].CRC:  # torch.save can be told to skip the checksums
                del members[name].CRC
            return archive.open(members[name])

        if "byteorder" in members and open_member("byteorder").read() != b"little":
            raise ValueError("it was saved on a big-endian machine")
        unpickler = _Unpickler(open_member("data.pkl"), ignored_classes)
        content = unpickler.load()
        storages = {
            key: _read_bytes(open_member(f"data/{key}"), members[f"data/{key}"].file_size)
            for key in unpickler.storages
        }
    return Checkpoint(content, storages, ignored_classes)


def _read_legacy(file: IO[bytes]) -> Checkpoint:
    """PyTorch 0.1.10 to 1.5: five pickles, and then the storages in the order of the last."""
    ignored_classes: list[str] = []
    if _load_plain(file) != LEGACY_MAGIC_NUMBER:
        raise pickle.UnpicklingError
    _load_plain(file)  # the format's version
    _load_plain(file)  # the writer's byte order, which the storages do not depend on
    unpickler = _Unpickler(file, ignored_classes)
    content = unpickler.load()
    storages = {
        key: _read_storage(file, unpickler.storages[key].dtype) for key in _load_plain(file)
    }
    return Checkpoint(content, storages, ignored_classes)


def _read_tar(file: IO[bytes]) -> Checkpoint:
    """The first releases of PyTorch, which wrote some of torchvision's published weights."""
    ignored_classes: list[str] = []
    objects: dict[Any, Any] = {}
    storages = {}
    with tarfile.open(fileobj=file, mode="r:") as archive:
        parts = [archive.extractfile(name) for name in ("storages", "tensors", "pickle")]
        storage_part, tensor_part, pickle_part = filter(None, parts)
        for _ in range(_load_plain(storage_part)):
            key, _, dtype = _load_plain(storage_part)
            objects[key], storages[key] = Storage(key, dtype), _read_storage(storage_part, dtype)
        for view_key, key, offset, _ in _load_plain(storage_part):
            objects[view_key] = objects[key]._replace(offset=offset)
        for _ in range(_load_plain(tensor_part)):
            key, storage_key, _ = _load_plain(tensor_part)
            (rank,) = struct.unpack("<i4x", tensor_part.read(8))
            *sizes, offset = struct.unpack(f"<{2 * rank + 1}q", tensor_part.read(16 * rank + 8))
            objects[key] = TensorRecord(
                objects[storage_key], offset, (*sizes[:rank],), (*sizes[rank:],)
            )
        unpickler = _Unpickler(pickle_part, ignored_classes)
        unpickler.tensors = objects
        return Checkpoint(unpickler.load(), storages, ignored_classes)


def _load_plain(file: IO[bytes]) -> Any:
    return _Unpickler(file, []).load()


def _read_storage(file: IO[bytes], dtype: torch.dtype) -> Tensor:
    (element_count,) = struct.unpack("<q", file.read(8))
    return _read_bytes(file, element_count * dtype.itemsize)


def _read_bytes(file: Any, byte_count: int) -> Tensor:
    content = torch.empty(byte_count, dtype=torch.uint8)
    if file.readinto(content.numpy().data) != byte_count:
        raise EOFError("it is truncated")
    return content
