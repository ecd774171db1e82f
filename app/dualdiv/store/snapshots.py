"""Snapshots on disk: folders of `.npy` arrays and JSON, and one small file that names the current folder.

The index holds each array's checksum, and the folder is named after the index's. Kernels do not check their indices, so
nothing is read from a snapshot until all of it has been verified.
"""

import hashlib
import json
import os
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from dualdiv.facts.arrays import Arrays

# A snapshot is derived, so one in another format is simply built again.
FORMAT = 2

Stamp = tuple[int, int] | None

_POINTER = "current"
_PREFIX = "snapshot-"
_INDEX = "index.json"
_DAMAGE = (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError, LookupError, TypeError)


@dataclass(frozen=True)
class Snapshot:
    """Named groups of arrays, and notes about them."""

    arrays: dict[str, Arrays]
    notes: dict[str, Any]

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(array.nbytes for arrays in self.arrays.values() for array in arrays.values())


class Snapshots:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pointer = str(folder / _POINTER)

    def stamp(self) -> Stamp:
        """Changes whenever another snapshot becomes current, and is cheap enough to ask on every request."""
        try:
            status = os.stat(self._pointer)  # noqa: PTH116 (a Path would double the cost)
        except FileNotFoundError:
            return None
        return status.st_ino, status.st_mtime_ns

    def notes(self) -> Any:
        """Those of the current snapshot, whatever its format and the state of its arrays. None if they are damaged."""
        try:
            return self._index()[1]["notes"]
        except _DAMAGE:
            return None

    def load(self) -> Snapshot | None:
        """Pages are shared between processes until one writes to them. None if there is no sound snapshot."""
        while True:
            stamp = self.stamp()
            try:
                return self._read()
            except _DAMAGE:
                # A build may have replaced it just as we read it.
                if self.stamp() == stamp:
                    return None

    def publish(self, snapshot: Snapshot) -> None:
        """Make it current in one step, then delete all others. The caller holds the build lock."""
        folder = self._folder / f"{_PREFIX}{uuid.uuid4().hex}"
        folder.mkdir()
        try:
            checksums: dict[str, dict[str, str]] = {group: {} for group in snapshot.arrays}
            for group, arrays in snapshot.arrays.items():
                for name, array in arrays.items():
                    np.save(file := folder / f"{group}.{name}.npy", array, allow_pickle=False)
                    checksums[group][name] = _checksum(file)
            index = {"format": FORMAT, "arrays": checksums, "notes": snapshot.notes}
            (folder / _INDEX).write_text(json.dumps(index), encoding="utf-8")
            folder = folder.rename(self._folder / f"{_PREFIX}{_checksum(folder / _INDEX)}")
            (folder / _POINTER).write_text(folder.name, encoding="utf-8")
            for file in folder.iterdir():
                with file.open("rb+") as opened:
                    os.fsync(opened.fileno())
            (folder / _POINTER).replace(self._pointer)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        for old in self._folder.glob(f"{_PREFIX}*"):
            if old != folder:
                shutil.rmtree(old, ignore_errors=True)

    def _index(self) -> tuple[Path, Any]:
        folder = self._folder / Path(self._pointer).read_text(encoding="utf-8")[:100]
        index = json.loads((folder / _INDEX).read_bytes())
        if index["format"] == FORMAT:
            _verify(folder / _INDEX, folder.name.removeprefix(_PREFIX))
        return folder, index

    def _read(self) -> Snapshot | None:
        folder, index = self._index()
        if index["format"] != FORMAT:
            return None
        arrays: dict[str, Arrays] = {group: {} for group in index["arrays"]}
        for group, checksums in index["arrays"].items():
            for name, checksum in checksums.items():
                _verify(file := folder / f"{group}.{name}.npy", checksum)
                arrays[group][name] = np.asarray(np.load(file, mmap_mode="c"))
        return Snapshot(arrays, index["notes"])


def _checksum(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, xxhash.xxh3_128).hexdigest()


def _verify(file: Path, checksum: str) -> None:
    if _checksum(file) != checksum:
        raise ValueError(f"{file} is damaged")
