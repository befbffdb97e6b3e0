"""Ctrl-C, the compilation cache and read-only installs, in processes of their own."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import sklearn_spindly

FIT = """
import sklearn_spindly
model = sklearn_spindly.GDLinearNeuron(learning_rate=0.25, fit_intercept=False)
print(model.partial_fit([[1, 2]], [1]).coef_.tolist())
"""
EXPECTED = "[0.25, 0.5]"


def start(code, cwd=None, **environment):
    variables = {name: value for name, value in (os.environ | environment).items() if value}
    command = [sys.executable, "-c", code]
    return subprocess.Popen(command, env=variables, cwd=cwd, stdout=subprocess.PIPE, text=True)


def output(process):
    text = process.communicate()[0]
    assert process.returncode == 0
    return text


def test_two_processes_compile_at_once_and_a_third_compiles_nothing(tmp_path):
    settings = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_DEBUG_CACHE": "1"}
    racing = [output(process) for process in [start(FIT, **settings) for _ in range(2)]]
    assert all(EXPECTED in text for text in racing)
    assert any("data saved" in text for text in racing)
    later = output(start(FIT, **settings))
    assert EXPECTED in later
    assert "data loaded" in later
    assert "saved" not in later


def install(folder):
    source, junk = Path(sklearn_spindly.__file__).parent, shutil.ignore_patterns("__pycache__")
    return shutil.copytree(source, folder / "sklearn_spindly", ignore=junk)


def upgrade(copy):
    """A release in which exp is twice what it was."""
    path = copy / "_jit" / "elementary.py"
    text = path.read_text().replace("(even + odd) *", "2 * (even + odd) *")
    return f"import pathlib; pathlib.Path({str(path)!r}).write_text({text!r})"


IMPORT = "from sklearn_spindly._jit import compiler\n"
# The cheapest kernel that calls into another source file.
PROBE = """
from sklearn_spindly._jit.elementary import exp
def probe(x: float):
    return exp(x)
"""
CALL = "\nfrom probe import probe; print('result', compiler.Kernel(probe)(0.0))"


@pytest.fixture
def run(tmp_path):
    (tmp_path / "probe.py").write_text(PROBE)
    settings = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}
    return lambda code="", **more: output(start(IMPORT + code + CALL, tmp_path, **settings | more))


def test_a_process_that_lives_through_an_upgrade_leaves_no_old_code(tmp_path, run):
    assert "result 1.0" in run(upgrade(install(tmp_path)))
    assert "result 2.0" in run()


def test_an_upgraded_zip_runs_no_old_code(tmp_path, run):
    copy = install(tmp_path / "source")
    for expected in ("result 1.0", "result 2.0"):
        archive = shutil.make_archive(tmp_path / "package", "zip", copy.parent)
        assert expected in run(PYTHONPATH=archive)
        exec(upgrade(copy))


def test_each_processor_has_its_own_index(tmp_path, run):
    run(), run(NUMBA_CPU_NAME="generic")
    assert len(list(tmp_path.rglob("*.nbi"))) == 2


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_replaced(tmp_path, run, suffix):
    run()
    (path,) = tmp_path.rglob(f"*.{suffix}")
    content = path.read_bytes()
    path.write_bytes(content[: len(content) // 2] + bytes(8) + content[len(content) // 2 + 8 :])
    assert "data saved" in run()
    assert "saved" not in run()
    path.unlink()
    path.mkdir()  # which can be neither read nor replaced
    assert "result 1.0" in run()


def test_kernels_still_run_when_the_user_disables_jit(run):
    assert "result 1.0" in run(NUMBA_DISABLE_JIT="1")


def test_an_install_with_nowhere_to_write(tmp_path):
    copy = install(tmp_path)
    # Permissions do not stop root, but a file in the place of each cache folder stops anyone.
    blocked = tmp_path / "home"
    for path in [blocked, *(init.with_name("__pycache__") for init in copy.rglob("__init__.py"))]:
        path.touch()
    before = sorted(tmp_path.rglob("*"))
    settings = {
        "HOME": str(blocked),
        "XDG_CACHE_HOME": "",
        "NUMBA_CACHE_DIR": "",
        "NUMBA_DEBUG_CACHE": "1",
    }
    text = output(start(FIT + "print(sklearn_spindly.__file__)", tmp_path, **settings))
    assert text.split("\n")[:2] == [EXPECTED, str(copy / "__init__.py")]
    assert sorted(tmp_path.rglob("*")) == before


ENDLESS = """
import numpy as np, signal, threading
from sklearn_spindly import SpindlyRegressor, spindly_path
signal.signal(signal.SIGINT, signal.default_int_handler)
X = np.random.default_rng(0).standard_normal((500, 2000))
model = SpindlyRegressor(max_iter=2, tol=None).fit(X, X[:, 0])
spindly_path(X, X[:, 0], times=[1])
before = model.coef_
try:
    threading.Timer(0.3, print, ["running"], {{"flush": True}}).start()
    {call}
except KeyboardInterrupt:
    print("interrupted", (model.coef_ == before).all())
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send SIGINT to one process")
@pytest.mark.parametrize(
    "call",
    [
        "model.set_params(max_iter=10**12).fit(X, X[:, 1])",
        "spindly_path(X, X[::-1, 1], times=[1e9], step=1e-5)",
    ],
)
def test_ctrl_c_stops_a_fit_that_would_run_for_hours(call):
    process = start(ENDLESS.format(call=call))
    try:
        assert process.stdout.readline() == "running\n"
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[0] == "interrupted True\n"
    finally:
        process.kill()
