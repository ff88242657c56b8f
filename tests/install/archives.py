"""The .deb files and the source tarball that CPack makes, and the man pages."""
import re
import tarfile
import unittest
from pathlib import Path

from tests.support.installed import InstalledTest
from tests.support.project import BRIGADE, BUILD, SOURCE, run


class Archives(InstalledTest):
    def pack(self, config: str, *patterns: str) -> list[Path]:
        run("cpack", "--config", BUILD / config, "-B", self.scratch / "out", cwd=BUILD)
        return [file for pattern in patterns for file in (self.scratch / "out").glob(pattern)]

    def unpack(self, deb: Path) -> set[str]:
        """Extracts the package, and returns those that it depends on."""
        run("dpkg-deb", "--extract", deb, self.scratch / "root")
        needs = run("dpkg-deb", "--field", deb, "Depends").stdout
        return {need.split()[0] for need in needs.split(",")}

    def test_one_deb_serves_a_binding_and_another_adds_the_tools(self) -> None:
        library, tools = self.pack("CPackConfig.cmake", "libbrigade-dev_*.deb",
                                   "brigade-tools_*.deb")
        usr = self.scratch / "root/usr"

        needs = self.unpack(library)
        self.assertIn("liburcu-dev", needs)
        self.assertEqual({need for need in needs if not need.startswith(("liburcu", "libgcc"))},
                         {"libc6"})
        self.libraries = next(usr.rglob("libbrigade.a")).parent
        self.assertIn("sum 5000050000", run(self.compile(usr / "share/doc/brigade/bindings/"
                                                         "minimal/minimal.c")).stdout)

        self.assertLessEqual({"libbrigade-dev", "libjansson4", "libgc1"}, self.unpack(tools))
        self.assertIn("wall_ms", run(usr / "bin/brigade", "bench", "vm", "-r1", "sort").stdout)
        self.assertTrue((usr / "share/doc/brigade/docs/porting.md").is_file())
        self.assertTrue((usr / "share/man/man1/brigade.1").is_file())

    def test_the_tarball_holds_just_the_sources_and_configures(self) -> None:
        [tarball] = self.pack("CPackSourceConfig.cmake", "brigade-*.tar.gz")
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
