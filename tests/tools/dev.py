"""tools/dev, in a small project of its own, with stand-ins for the package manager."""
import os
import shutil
import unittest

from tests.support.project import SOURCE, ScratchTest, run


class Dev(ScratchTest):
    def stand_in(self, name: str, body: str) -> None:
        (self.scratch / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.scratch / "bin" / name).chmod(0o755)

    def setUp(self) -> None:
        super().setUp()
        self.project = self.scratch / "a project"
        (self.project / "tools").mkdir(parents=True)
        for name in ("tools/dev", ".clang-format", ".clang-tidy"):
            shutil.copy(SOURCE / name, self.project / name)
        (self.project / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.22)\nproject(Small C)\n"
            "set(CMAKE_EXPORT_COMPILE_COMMANDS ON)\nadd_executable(small small.c)\n"
            "enable_testing()\nadd_test(small small)\n")
        (self.project / "small.c").write_text("int main(void) { return 0; }\n")
        (self.scratch / "bin").mkdir()
        self.stand_in("dpkg-query", "printf installed")
        self.stand_in("apt-get", f'echo "$*" >>"{self.scratch}/apt.log"')
        self.stand_in("sudo", '"$@"')

    def dev(self, *arguments: str, status: int = 0) -> str:
        done = run(self.project / "tools/dev", *arguments, status=status, cwd=self.scratch,
                   env={"PATH": f"{self.scratch}/bin:{os.environ['PATH']}"})
        return done.stdout + done.stderr

    def test_only_missing_packages_are_installed(self) -> None:
        self.dev("lint")
        self.assertFalse((self.scratch / "apt.log").exists())
        self.stand_in("dpkg-query", '[ "$3" != libgc-dev ] && printf installed')
        self.dev("lint")
        self.assertEqual((self.scratch / "apt.log").read_text().splitlines(),
                         ["update", "install -y --no-install-recommends libgc-dev"])

    def test_every_linter_is_heard_in_one_run(self) -> None:
        (self.project / "small.c").write_text(
            '#include <stdlib.h>\nint main(void) {return atoi("0");}\n')
        (self.project / "a script.sh").write_text("#!/bin/sh\ncd $1\n")
        (self.project / "small.py").write_text("import os\nx: int = ''\n")
        (self.project / "small.js").touch()
        (self.project / "package.json").write_text('{"scripts": {"lint": "echo bad-js; false"}}')
        complaints = self.dev("test", status=1)
        for rule in ("clang-format-violations", "cert-err34-c", "SC2086", "F401", "[assignment]",
                     "bad-js"):
            self.assertIn(rule, complaints)
        self.dev("lint", "a project/tools/dev")

    def test_a_failing_test_fails_the_run(self) -> None:
        self.assertIn("All passed", self.dev("test", "plain"))
        (self.project / "small.c").write_text("int main(void) { return 1; }\n")
        self.assertNotIn("All passed", self.dev("test", "plain", status=1))

    def test_mistakes_are_named(self) -> None:
        for arguments in (["tset"], ["test", "memory"], ["lint", "nowhere.c"]):
            self.assertIn(arguments[-1], self.dev(*arguments, status=2))


if __name__ == "__main__":
    unittest.main()
