import os

from tests.helpers import python

SCRIPT = """
import importlib, pathlib, resource, sys, twice as module
def run():
    twice = importlib.reload(module).twice
    print(twice(4), sum(twice.stats.cache_hits.values()), end="; ")
def damage(pattern, content):
    files = list(pathlib.Path("cache").rglob(pattern))
    assert files
    for file in files:
        file.write_bytes(content)
run(); run()
damage("*.nbi", b""); run(); run()
damage("*.nbc", b"garbage"); run(); run()
damage("*.nb?", b""); resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)); run(); run()
"""


def test_a_damaged_or_full_cache_only_means_compiling_again(write, tmp_path):
    write("twice.py", "from ontokit.util.jit import kernel\n@kernel\ndef twice(x): return 2 * x")
    printed = python(SCRIPT, cwd=tmp_path, env=os.environ | {"NUMBA_CACHE_DIR": "cache"})
    assert printed == "8 0; 8 1; " * 3 + "8 0; 8 0;"
