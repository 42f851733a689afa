import os
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from click.testing import CliRunner

import attention_viewer
from attention_viewer.cli import program
from scripts import system_libraries

LDD = """
    libxcb-cursor.so.0 => /lib/libxcb-cursor.so.0 (0x1)
    libxcb-icccm.so.4 => not found
    libxkbcommon-x11.so.0 => not found
    libEGL.so.1 => not found
    libgthread-2.0.so.0 => not found
    libxcb-icccm.so.4 => not found
"""


def test_what_is_really_missing_is_named():
    missing = system_libraries.missing_in(LDD)
    debian = system_libraries.install_commands("apt-get", missing)[-1]
    assert debian[3:] == ["libegl1", "libglib2.0-0", "libxcb-icccm4", "libxkbcommon-x11-0"]
    assert system_libraries.install_commands("pacman", missing)[0][4:] == [
        "glib2",
        "libglvnd",
        "libxkbcommon-x11",
        "xcb-util-wm",
    ]
    assert "libEGL.so.1()(64bit)" in system_libraries.install_commands("dnf", missing)[0]


def python(*lines, **environment):
    command = [sys.executable, "-c", "\n".join(["import sys", *lines])]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()[-1]


def test_the_api_loads_no_qt():
    everything = "import attention_viewer as a; [getattr(a, name) for name in a.__all__]"
    assert python(everything, "print('PySide6' in sys.modules)") == "False"


def test_help_and_the_window_wait_for_no_heavy_library():
    loaded = "print(*sorted({'numpy', 'numba', 'polars', 'scipy', 'av', 'onnxruntime'} & set(sys.modules)))"
    show_help = "from attention_viewer.cli import program; program(['--help'], standalone_mode=False)"
    assert python(show_help, loaded) == ""
    assert python("import attention_viewer.gui.app", loaded) == "numpy"


@pytest.mark.parametrize(
    ("words", "cause"), [("analyse a.mp4", "No such command"), ("gone.mp4", "does not exist")]
)
def test_a_mistyped_command_or_source_is_named(words, cause):
    done = CliRunner().invoke(program, words)
    assert done.exit_code != 0 and cause in done.output


def test_kernels_are_serial():
    """Under numba's workqueue layer, a parallel kernel called from two threads aborts the process."""
    assert (
        python(
            "import concurrent.futures, numpy, attention_viewer as a",
            "image = numpy.random.default_rng(0).integers(0, 256, (48, 64, 3), 'uint8')",
            "def work(features):",
            "    a.RegionClassifier(features).fit([(image, [(5, 5)], [(40, 40)])]).predict(image)",
            "    a.AttentionModel().still(image)",
            "list(concurrent.futures.ThreadPoolExecutor(4).map(work, ['histogram', 'deep'] * 2))",
            "import numba.np.ufunc.parallel as threads; print(threads._is_initialized)",
            NUMBA_THREADING_LAYER="workqueue",
        )
        == "False"
    )


def test_kernel_cache_goes_to_the_user_when_the_install_cannot_be_written(tmp_path):
    package, user = tmp_path / "install" / "attention_viewer", str(tmp_path / "user")
    shutil.copytree(
        Path(attention_viewer.__file__).parent,
        package,
        ignore=shutil.ignore_patterns("__pycache__", "*.onnx"),
    )
    (package / "render" / "__pycache__").touch()  # Unlike permissions, this stops root too.
    cache = python(
        f"sys.path.insert(0, {str(package.parent)!r})",
        "from attention_viewer.render.kernels import dots; print(dots.stats.cache_path)",
        XDG_CACHE_HOME=user,
        HOME=user,
    )
    assert not Path(cache).is_relative_to(package.parent)
    assert list(Path(cache).glob("*.nbi"))


@pytest.mark.parametrize(
    ("computer", "reason"),
    [
        (((3, 14), "linux", "x86_64"), None),
        (((3, 13), "darwin", "arm64", "13.6"), None),
        (((3, 15), "linux", "x86_64"), "Python 3.11 to 3.14"),
        (((3, 14), "darwin", "x86_64", "15.1"), "Python 3.11 to 3.13 on this Mac"),
        (((3, 12), "darwin", "x86_64", "13.6"), "macOS 14 or newer"),
    ],
)
def test_a_computer_without_wheels_is_told_so_in_one_sentence(computer, reason, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "scripts")
    found = import_module("environment").unsupported(*computer)
    assert found is None if reason is None else reason in found
