import os
import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from tellapart._learn.rows import tally
print(tally(np.array([2, 0, 2]), np.array([0, 3]), 3).counts.tolist(), "numba.np.linalg" in sys.modules)
"""


def test_a_cached_kernel_loads_without_the_compiler_and_a_damaged_one_is_replaced(tmp_path):
    def compiles():
        environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path)}
        output = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)
        assert output.startswith("[2.0, 1.0] ")
        return output.split()[-1] == "True"

    assert compiles()
    for path in tmp_path.rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:40])
    assert compiles()
    assert not compiles()
