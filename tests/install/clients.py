"""The bindings in C++ and in Python, against an install, on every plan that collects."""
import ctypes
import re
import sys
import unittest
from pathlib import Path

from bindings.python import client
from tests.support.installed import InstalledTest
from tests.support.project import BRIGADE, SOURCE, run


def collecting_plans() -> list[str]:
    row = re.search(r"^\| `plan` \| auto, (.*?) or nogc \|",
                    run(BRIGADE, "options", "--markdown").stdout, re.MULTILINE)
    assert row
    return row[1].split(", ")


class Clients(InstalledTest):
    def check(self, *command: str | Path, prints: str) -> None:
        for plan in collecting_plans():
            with self.subTest(plan):
                done = run(*command, env={"BRIGADE_OPTIONS": f"plan={plan},verify=on,log=on"})
                self.assertEqual(done.stdout, prints)
                self.assertGreater(done.stderr.count("\n"), 1, "it did not collect")
                self.assertNotIn("Exception", done.stderr)

    def test_cpp(self) -> None:
        for compiler, standard in ("g++", "c++11"), ("clang++", "c++20"):
            run(compiler, f"-std={standard}", "-O2", "-Wall", "-Wextra", "-Werror",
                SOURCE / "bindings/cpp/client.cc", *self.pkg_config("--cflags", "--libs"),
                "-o", self.scratch / "client")
            self.check(self.scratch / "client", prints="caught bad_alloc\n409600 4096\n")

    def test_python(self) -> None:
        self.check(sys.executable, client.__file__, self.libraries / "libbrigade.so",
                   prints="sum 20100\n")

    def test_python_mirrors_the_headers(self) -> None:
        facts = [f"{name} == {getattr(client, name)}" for name in dir(client) if "BRG_" in name]
        for name, mirror in (("binding", client.Binding), ("heap_spec", client.HeapSpec),
                             ("error", client.Error)):
            facts.append(f"sizeof(struct brg_{name}) == {ctypes.sizeof(mirror)}")
            facts += [f"offsetof(struct brg_{name}, {field}) == {getattr(mirror, field).offset}"
                      for field, *_ in mirror._fields_]
        source = self.scratch / "mirror.c"
        source.write_text("#include <brigade/brigade.h>\nint main(void) { return 0; }\n"
                          + "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts))
        self.compile(source)


if __name__ == "__main__":
    unittest.main()
