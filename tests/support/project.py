"""What the tests written in Python share. CTest sets the environment that this reads."""
import os
import subprocess
import tempfile
import unittest
from collections.abc import Mapping
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["BRIGADE_BUILD"])
BRIGADE = BUILD / "bin/brigade"
CC = os.environ["CC"]


def run(*command: str | Path, status: int = 0, env: Mapping[str, str] | None = None,
        cwd: Path | None = None) -> subprocess.CompletedProcess[str]:
    """Fails, showing the output, unless the command exits with `status`."""
    environment = {**os.environ, "BRIGADE_OPTIONS": "", **(env or {})}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, cwd=cwd)
    if done.returncode != status:
        raise AssertionError(f"{' '.join(map(str, command))} exited with {done.returncode}, "
                             f"not {status}\n{done.stdout}{done.stderr}")
    return done


class ScratchTest(unittest.TestCase):
    """Gives each test an empty folder outside the checkout."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="brigade-")
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name).resolve()
