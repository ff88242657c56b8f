"""Tests that use Brigade as a user does: from an install."""
import shlex
from pathlib import Path

from tests.support.project import BUILD, CC, ScratchTest, run


class InstalledTest(ScratchTest):
    """Installs the build and then moves it, so that nothing may depend on where it was put."""

    def setUp(self) -> None:
        super().setUp()
        run("cmake", "--install", BUILD, "--prefix", self.scratch / "first")
        self.prefix = (self.scratch / "first").rename(self.scratch / "prefix")
        self.libraries = next(self.prefix.rglob("libbrigade.a")).parent

    def pkg_config(self, *flags: str) -> list[str]:
        search = {"PKG_CONFIG_PATH": str(self.libraries / "pkgconfig")}
        return shlex.split(run("pkg-config", *flags, "brigade", env=search).stdout)

    def compile(self, source: Path, *flags: str) -> Path:
        program = self.scratch / source.stem
        run(CC, "-O2", "-Wall", "-Wextra", "-Werror", *flags, source,
            *self.pkg_config("--cflags", "--libs"), "-lpthread", "-o", program)
        return program
