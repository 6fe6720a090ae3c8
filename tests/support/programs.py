"""Finds the servers and tools that the tests need. Run as a module, it installs the missing ones."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
PREFIX = ROOT / ".servers"
PACKAGES = {
    "redis-server": "redis-server",
    "initdb": "postgresql",
    "weed": "seaweedfs",
    "docker-compose": "docker-compose",
    "npm": "nodejs",
}
BROWSERS = ("chromium", "chromium-browser", "google-chrome")


class MissingProgram(Exception):
    pass


def find_program(name):
    path = os.environ.get("PATH", "")
    # Distributions often put only `postgres` on PATH, as a link into the folder that has the rest.
    beside_postgres = [str(Path(found).resolve().parent)] if (found := shutil.which("postgres")) else []
    if program := shutil.which(name, path=os.pathsep.join([path, *beside_postgres, str(PREFIX / "bin")])):
        return Path(program).resolve()
    raise MissingProgram(f"no {name}: put it on PATH, or install micromamba and run `make servers`")


def missing_packages():
    missing = []
    for program, package in PACKAGES.items():
        try:
            find_program(program)
        except MissingProgram:
            missing.append(package)
    return missing


def find_browser():
    if browser := next(filter(None, map(shutil.which, BROWSERS)), None):
        return browser
    raise MissingProgram("no Chromium: put `chromium` or `google-chrome` on PATH")


def install_browser():
    """conda-forge has none. Only in CI, since it changes the system."""
    if os.environ.get("CI") and not any(map(shutil.which, BROWSERS)) and shutil.which("apt-get"):
        apt = ["sudo"] * (os.geteuid() != 0) + ["apt-get", "-qq"]
        subprocess.run([*apt, "update"])
        subprocess.run([*apt, "install", "-y", "--no-install-recommends", "chromium"], stdout=subprocess.DEVNULL)


def find_axe():
    if (script := ROOT / "node_modules/axe-core/axe.min.js").exists():
        return script
    raise MissingProgram("no axe-core: run `make servers`")


def install_script_tools():
    npm = shutil.which("npm") or PREFIX / "bin/npm"
    path = os.pathsep.join([os.environ["PATH"], str(PREFIX / "bin")])
    flags = ["--no-package-lock", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error"]
    subprocess.run([npm, "install", *flags], cwd=ROOT, env=os.environ | {"PATH": path}, check=True)


def install_missing():
    install_browser()
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if conda and (missing := missing_packages()):
        print(f"Installing {', '.join(missing)} from conda-forge into {PREFIX}", flush=True)
        verb = "install" if (PREFIX / "conda-meta").exists() else "create"
        subprocess.run([conda, verb, "-qy", "-p", PREFIX, "--override-channels", "-c", "conda-forge", *missing])
    if "nodejs" not in (missing := missing_packages()):
        install_script_tools()
    if missing:
        message = f"Could not get {', '.join(missing)}. Put them on PATH, or install micromamba."
        if os.environ.get("CI"):
            sys.exit(message)
        print(f"{message} The tests that need them will be skipped.")


if __name__ == "__main__":
    install_missing()
