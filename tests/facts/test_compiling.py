import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba.core.errors import TypingError

import dualdiv
from dualdiv.sparse.compiling import kernel
from dualdiv.sparse.vectors import Sparse

SPARSE = "sparse/__init__.py", "sparse/compiling.py", "sparse/calling.py"


@kernel
def scaled_sum(vector, factor):
    total = 0.0
    for value in vector.values.flat:
        total += value
    return total * factor, vector.keys[1:]


def test_arguments_of_other_types_than_the_first_calls_are_never_misread():
    keys, values = np.arange(3, dtype=np.int32), np.array([1, 2, 4], np.float32)
    assert scaled_sum(Sparse(keys, values), 2)[0] == 14
    assert scaled_sum(Sparse(keys, values), 0.5)[0] == 3.5
    for other in (values.astype(np.int32), values.astype(np.float64), values.repeat(2)[::2], values[None]):
        assert scaled_sum(Sparse(keys, other), 2)[0] == 14
    # Arrays that come over a network may be read-only, and may lie anywhere.
    for buffer in (bytes, bytearray):
        for offset in (0, 1):
            received = np.frombuffer(buffer(bytes(offset) + values.tobytes()), np.float32, offset=offset)
            assert scaled_sum(Sparse(keys, received), 2)[0] == 14
    for wrong in (Sparse(keys, None), (keys,), None):
        with pytest.raises(TypingError):
            scaled_sum(wrong, 2)


def test_a_result_that_is_part_of_an_argument_outlives_it():
    vector = Sparse(np.arange(3, dtype=np.int32), np.ones(3, np.float32))
    references, rest = sys.getrefcount(vector.keys), scaled_sum(vector, 2)[1]
    vector.keys[:] = 0
    assert rest.tolist() == [1, 2]
    assert sys.getrefcount(vector.keys) == references


def test_a_kernel_follows_a_change_in_a_file_that_it_only_calls(tmp_path):
    package = tmp_path / "dualdiv"
    for name in ("__init__.py", "core/__init__.py", "core/errors.py", *SPARSE):
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(dualdiv.__file__).parent / name, package / name)
    header = "from dualdiv.sparse.compiling import kernel\n"
    (package / "outer.py").write_text(f"{header}from dualdiv.inner import inner\n@kernel\ndef outer(): return inner()")

    def answer(inner):
        (package / "inner.py").write_text(f"{header}@kernel\ndef inner(): return {inner}")
        code = "from dualdiv.outer import outer; print(outer(), len(outer._numba_type_.dispatcher.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "volume")}
        return subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, env=environment, text=True).split()

    assert [answer(1), answer(1), answer(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
    assert len(list((tmp_path / "volume").rglob("*.nbi"))) == 2
