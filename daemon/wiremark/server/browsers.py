"""Registering the native host with this account's browsers."""

import json
import os
import shlex
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from wiremark import home
from wiremark.server import extension
from wiremark.server.launcher import PYTHON

HOST_NAME = "org.wiremark.daemon"
_MANIFEST = f"{HOST_NAME}.json"
# A browser starts the host without the terminal's settings, so these are written into it.
_SETTINGS = ("WIREMARK_CACHE", "HF_HOME", "HF_HUB_CACHE", "PYTHON_KEYRING_BACKEND")


@dataclass(frozen=True)
class Browser:
    name: str
    commands: tuple[str, ...]
    linux: str  # under ~/.config
    macos: str  # under ~/Library/Application Support
    windows: str  # under HKEY_CURRENT_USER\Software

    @property
    def firefox(self) -> bool:
        return self.name == "Firefox"

    @property
    def hosts_folder(self) -> Path:
        if sys.platform == "darwin":
            return Path.home() / "Library/Application Support" / self.macos / "NativeMessagingHosts"
        if sys.platform == "win32":
            return home.folder("host") / self.name  # anywhere will do: the registry points here
        if self.firefox:
            return Path.home() / ".mozilla/native-messaging-hosts"
        config = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
        return Path(config, self.linux, "NativeMessagingHosts")

    @property
    def registry_key(self) -> str:
        return rf"Software\{self.windows}\NativeMessagingHosts\{HOST_NAME}"

    @property
    def is_installed(self) -> bool:
        # Windows and macOS keep browsers off the PATH, and a spare entry there does no harm.
        if sys.platform in ("darwin", "win32"):
            return True
        return self.hosts_folder.parent.is_dir() or any(map(shutil.which, self.commands))

    @property
    def is_registered(self) -> bool:
        """Whether the browser would start this home's daemon, and not another's."""
        try:
            manifest = json.loads((self.hosts_folder / _MANIFEST).read_bytes())
            return bool(manifest["path"] == str(_host_program()))
        except (OSError, ValueError, LookupError, TypeError):
            return False


BROWSERS = (
    Browser("Chrome", ("google-chrome",), "google-chrome", "Google/Chrome", r"Google\Chrome"),
    Browser("Chromium", ("chromium", "chromium-browser"), "chromium", "Chromium", "Chromium"),
    Browser("Edge", ("microsoft-edge",), "microsoft-edge", "Microsoft Edge", r"Microsoft\Edge"),
    Browser(
        "Brave",
        ("brave-browser", "brave"),
        "BraveSoftware/Brave-Browser",
        "BraveSoftware/Brave-Browser",
        r"Google\Chrome",
    ),
    Browser("Firefox", ("firefox", "firefox-esr"), "", "Mozilla", "Mozilla"),
)


def register() -> list[Browser]:
    """Register with every browser found, and return them."""
    _write_host_program()
    found = [browser for browser in BROWSERS if browser.is_installed]
    for browser in found:
        manifest = write_host_manifest(browser.hosts_folder, firefox=browser.firefox)
        if sys.platform == "win32":
            import winreg

            key = browser.registry_key
            winreg.SetValue(winreg.HKEY_CURRENT_USER, key, winreg.REG_SZ, str(manifest))
    return found


def unregister() -> list[Browser]:
    """Undo `register`, leaving alone a browser that another home has registered since."""
    ours = [browser for browser in BROWSERS if browser.is_registered]
    for browser in ours:
        (browser.hosts_folder / _MANIFEST).unlink()
        with suppress(OSError):
            browser.hosts_folder.rmdir()
        if sys.platform == "win32":
            import winreg

            with suppress(FileNotFoundError):
                winreg.DeleteKey(winreg.HKEY_CURRENT_USER, browser.registry_key)
    shutil.rmtree(home.folder("host"))
    return ours


def write_host_manifest(folder: Path, *, firefox: bool) -> Path:
    """Tell the browser that reads `folder` that our extension, and no other, may run the host."""
    allowed = (
        {"allowed_extensions": [extension.firefox_id()]}
        if firefox
        else {"allowed_origins": [f"chrome-extension://{extension.chromium_id()}/"]}
    )
    manifest = {
        "name": HOST_NAME,
        "description": "Starts the wiremark daemon",
        "path": str(_write_host_program()),
        "type": "stdio",
        **allowed,
    }
    folder.mkdir(parents=True, exist_ok=True)
    home.write_atomically(folder / _MANIFEST, json.dumps(manifest, indent=2).encode())
    return folder / _MANIFEST


def _host_program() -> Path:
    return home.folder("host") / f"wiremark-host{'.bat' if sys.platform == 'win32' else ''}"


def _write_host_program() -> Path:
    settings = {name: os.environ[name] for name in _SETTINGS if name in os.environ}
    settings["WIREMARK_HOME"] = str(home.folder())
    command = [*PYTHON, "wiremark.server.host"]
    if sys.platform == "win32":
        lines = ["@echo off", "chcp 65001 >nul"]
        lines += [f'set "{name}={value}"' for name, value in settings.items()]
        lines += [" ".join(f'"{word}"' for word in command)]
        script = "\r\n".join(lines).replace("%", "%%") + "\r\n"
    else:
        assignments = [f"{name}={value}" for name, value in settings.items()]
        exports = f"export {shlex.join(assignments)}"
        script = f"#!/bin/sh\n{exports}\nexec {shlex.join(command)}\n"
    home.write_atomically(_host_program(), script.encode())
    _host_program().chmod(0o700)
    return _host_program()
