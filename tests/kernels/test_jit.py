"""Start-up: what is imported, what is compiled, and other processors."""

import platform
from pathlib import Path

import numba
import pytest

import halfmoon as hm
from halfmoon.kernels import jit
from halfmoon.kernels.descent import descend

TRAIN = """
import sys, halfmoon as hm
x, t = hm.double_moon(100)
hm.train(x, t, hm.Recipe(batch_size=1, epochs=1), progress=False).network.predict(x)
print(*sorted({"pandas", "matplotlib", "sklearn", "scipy.linalg", "joblib"} & set(sys.modules)))
"""


def test_a_second_process_neither_compiles_nor_imports_the_large_libraries(python):
    python("-c", TRAIN)
    again = python("-c", TRAIN)
    assert (again.returncode, again.stdout.strip(), again.stderr) == (0, b"", b"")


def test_a_new_shape_or_kind_of_array_never_recompiles():
    x, t = hm.double_moon(64)
    hm.train(x, t, hm.Recipe(epochs=1))
    before = len(descend.signatures)
    recipe = hm.Recipe(hidden=[5, 31, 2], activation="relu", optimizer="adam", batch_size=40, epochs=1)
    hm.train(x.astype("float32")[::-1, :1], t.astype(int), recipe, validation=(x[:, :1], t), sample_weight=t + 2)
    assert len(descend.signatures) == before


def test_a_kernel_works_where_no_folder_is_writable(monkeypatch, capsys):
    def refuse(function):
        raise RuntimeError("no locator available")

    monkeypatch.setattr(jit, "_Cache", refuse)
    jit._explain_pause.cache_clear()
    assert jit.kernel(lambda a: a + 1)(1) == 2
    assert "compiling" in capsys.readouterr().err


def spoil_middle(path):
    content = path.read_bytes()
    path.write_bytes(content[:600] + bytes(len(content[600:-600])) + content[600:][-600:])


def block(path):
    path.unlink()
    path.mkdir()


@pytest.mark.parametrize(
    ("pattern", "damage", "mends"),
    [
        ("*.nb*", lambda path: path.write_bytes(b""), True),
        ("*.nbi", lambda path: path.write_bytes(path.read_bytes()[:-9]), True),
        ("*.nbc", spoil_middle, True),
        ("*.nbi", block, False),
        ("*.nbc", block, False),
    ],
)
def test_a_damaged_or_unwritable_cache_means_compiling_again(monkeypatch, tmp_path, pattern, damage, mends):
    def was_cached():
        def add_one(a):
            return a + 1

        compiled = jit.kernel(add_one)
        assert compiled(1) == 2
        return bool(compiled.stats.cache_hits)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert [was_cached(), was_cached()] == [False, True]
    for path in list(tmp_path.rglob(pattern)):
        damage(path)
    assert [was_cached(), was_cached()] == [False, mends]


@pytest.mark.parametrize(("name", "features"), [("generic", ""), ("haswell", "+avx2,+fma")])
def test_kernels_are_right_on_other_processors(python, name, features):
    if name == "haswell" and "+avx2" not in numba.core.codegen.get_host_cpu_features():
        pytest.skip(f"this {platform.machine()} processor cannot run AVX2")
    files = [
        Path(__file__).with_name(file) for file in ("test_passes.py", "test_symbols.py", "test_plain_prediction.py")
    ]
    chosen = "one_network or lanes or functions or nan or kernels_bits"
    run = python("-m", "pytest", "-qx", "-k", chosen, *files, NUMBA_CPU_NAME=name, NUMBA_CPU_FEATURES=features)
    assert run.returncode == 0, run.stdout.decode()
