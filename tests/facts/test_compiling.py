import os
import shutil
import subprocess
import sys
from pathlib import Path

import dualdiv


def test_a_kernel_follows_a_change_in_a_file_that_it_only_calls(tmp_path):
    package = tmp_path / "dualdiv"
    for name in ("__init__.py", "core/__init__.py", "core/errors.py", "sparse/__init__.py", "sparse/compiling.py"):
        (package / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(Path(dualdiv.__file__).parent / name, package / name)
    header = "from dualdiv.sparse.compiling import kernel\n"
    (package / "outer.py").write_text(f"{header}from dualdiv.inner import inner\n@kernel\ndef outer(): return inner()")

    def answer(inner):
        (package / "inner.py").write_text(f"{header}@kernel\ndef inner(): return {inner}")
        code = "from dualdiv.outer import outer; print(outer(), len(outer.stats.cache_hits))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "volume")}
        return subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, env=environment, text=True).split()

    assert [answer(1), answer(1), answer(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]
    assert len(list((tmp_path / "volume").rglob("*.nbi"))) == 2
