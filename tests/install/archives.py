"""The .deb and the source tarball that CPack makes, and the man pages."""
import re
import tarfile
import unittest
from pathlib import Path

from tests.support.installed import InstalledTest
from tests.support.project import BRIGADE, BUILD, SOURCE, run


class Archives(InstalledTest):
    def pack(self, config: str, pattern: str) -> Path:
        run("cpack", "--config", BUILD / config, "-B", self.scratch / "out", cwd=BUILD)
        [archive] = (self.scratch / "out").glob(pattern)
        return archive

    def test_the_deb_names_its_needs_and_serves_a_binding(self) -> None:
        deb = self.pack("CPackConfig.cmake", "brigade_*.deb")
        needs = run("dpkg-deb", "--field", deb, "Depends").stdout
        for package in "libc6", "liburcu-dev", "libjansson":
            self.assertIn(package, needs)
        self.assertNotIn("brigade", needs)

        run("dpkg-deb", "--extract", deb, self.scratch / "root")
        usr = self.scratch / "root/usr"
        self.libraries = next(usr.rglob("libbrigade.a")).parent
        self.assertIn("sum 5000050000", run(self.compile(usr / "share/doc/brigade/bindings/"
                                                         "minimal/minimal.c")).stdout)
        self.assertIn("wall_ms", run(usr / "bin/brigade", "bench", "vm", "-r1", "sort").stdout)
        self.assertTrue((usr / "share/doc/brigade/docs/porting.md").is_file())
        self.assertTrue((usr / "share/man/man1/brigade.1").is_file())

    def test_the_tarball_holds_just_the_sources_and_configures(self) -> None:
        tarball = self.pack("CPackSourceConfig.cmake", "brigade-*.tar.gz")
        with tarfile.open(tarball) as archive:
            names = {member.name.split("/", 1)[1] for member in archive if member.isfile()}
        self.assertLessEqual({"CMakeLists.txt", "LICENSE", "tools/dev", ".clang-tidy"}, names)
        self.assertEqual([name for name in names
                          if re.search(r"^\.git/|node_modules|\.(o|so|pyc|ninja)$", name)], [])
        run("tar", "-xf", tarball, "-C", self.scratch)
        [sources] = self.scratch.glob("brigade-*")
        run("cmake", "-S", sources, "-B", self.scratch / "build", "-G", "Ninja")

    def test_the_example_vm_builds_from_an_install_alone(self) -> None:
        folder = self.prefix / "share/doc/brigade/bindings/example-vm"
        others = [str(file) for file in folder.glob("*.c") if file.name != "main.c"]
        vm = self.compile(folder / "main.c", "-O0", "-Wno-missing-field-initializers", *others)
        self.assertEqual(run(vm, SOURCE / "bindings/example-vm/programs/tasks.sexp", "9").stdout,
                         "9\n")

    def test_each_command_has_a_man_page_with_all_its_flags(self) -> None:
        def page(name: str) -> str:
            done = run("groff", "-man", "-Tascii", "-P-cbou", "-rLL=400n", "-rHY=0", "-wmac",
                       self.prefix / f"share/man/man1/{name}.1")
            self.assertEqual(done.stderr, "")
            return done.stdout

        commands = re.findall(r"^  (\w+) ", run(BRIGADE, "--help").stdout, re.MULTILINE)
        self.assertIn("bench", commands)
        for command in commands:
            self.assertIn(f"brigade-{command}(1)", page("brigade"))
            text = page(f"brigade-{command}")
            self.assertIn(f"brigade {command}", text)
            for flag in re.findall(r"--[a-z-]+", run(BRIGADE, command, "--help").stdout):
                self.assertIn(flag, text)


if __name__ == "__main__":
    unittest.main()
