"""The system libraries that Qt needs on Linux. Qt's own message often blames the wrong one, so we ask ldd."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

_ARCH = {
    "EGL|GL": "libglvnd",
    "xcb-cursor": "xcb-util-cursor",
    "xcb-icccm": "xcb-util-wm",
    "xcb-image": "xcb-util-image",
    "xcb-keysyms": "xcb-util-keysyms",
    "xcb-render-util": "xcb-util-renderutil",
    "xcb-util": "xcb-util",
    "xcb.*": "libxcb",
    "X11.*": "libx11",
    "glib.*|gthread.*": "glib2",
    "dbus.*": "dbus",
    "fontconfig": "fontconfig",
    "freetype": "freetype2",
}


def provide_qt_libraries(environment: Path, platform: str) -> None:
    """Install what is missing when running as root, and otherwise stop with the command to paste."""
    needed = ["lib/libQt6Widgets.so.6", f"plugins/platforms/libq{platform}.so"]
    files = [qt / name for qt in environment.glob("lib/python*/site-packages/PySide6/Qt") for name in needed]
    if not (files and shutil.which("ldd")):
        return
    listing = subprocess.run(
        ["ldd", *files], capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"}
    )
    if not (missing := missing_in(listing.stdout)):
        return
    manager = next(filter(shutil.which, ("apt-get", "dnf", "zypper", "pacman")), None)
    if manager is None:
        sys.exit(f"Qt needs these system libraries: {' '.join(missing)}")
    commands = install_commands(manager, missing)
    if os.geteuid() != 0:
        pasted = " && ".join(f"sudo {shlex.join(command)}" for command in commands)
        sys.exit(f"Qt needs some system libraries. Install them with:\n\n  {pasted}\n")
    for command in commands:
        failed = subprocess.call(command, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"})
    if failed:
        sys.exit(f"Installing these system libraries failed: {' '.join(missing)}")


def missing_in(ldd_output: str) -> "list[str]":
    return sorted(set(re.findall(r"(\S+\.so\.\d+) => not found", ldd_output)))


def install_commands(manager: str, libraries: "list[str]") -> "list[list[str]]":
    if manager == "apt-get":
        return [[manager, "update"], [manager, "install", "-y", *sorted(set(map(_debian_name, libraries)))]]
    if manager == "pacman":
        return [[manager, "-S", "--needed", "--noconfirm", *sorted(set(map(_arch_name, libraries)))]]
    return [[manager, "install", "-y", *(f"{library}()(64bit)" for library in libraries)]]


def _debian_name(library: str) -> str:
    """Debian names a package after its library and that library's version."""
    name, version = library.lower().split(".so.")
    if name.startswith(("libglib", "libgthread")):
        return "libglib2.0-0"
    return f"{name}-{version}" if name[-1].isdigit() else name + version


def _arch_name(library: str) -> str:
    name = library.split(".so.")[0]
    return next(
        (package for pattern, package in _ARCH.items() if re.fullmatch(pattern, name[3:])), name.lower()
    )
