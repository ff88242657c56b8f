"""Debian's own builds of real VMs, on the system's libgc and on Brigade's."""
import os
import re
import shutil
import unittest
from pathlib import Path

from tests.support.project import BRIGADE, SOURCE, ScratchTest, run

FEATURES = SOURCE / "tests/libgc/programs"
WORKLOADS = SOURCE / "tools/bench/vms"
LONG = bool(os.environ.get("BRIGADE_LONG_TESTS"))
QUIET = {"GUILE_AUTO_COMPILE": "0"}


class VmTest(ScratchTest):
    def on_brigade(self, *command: str | Path, options: str = "", least: int = 1) -> str:
        """Also checks that Brigade has collected at least so many times."""
        done = run(BRIGADE, "run", "--options", f"log=on,{options}", "--", *command,
                   env=QUIET, cwd=self.scratch)
        self.assertGreaterEqual(done.stderr.count("brigade: #"), least, done.stderr)
        return done.stdout

    def compare(self, *command: str | Path, every: int = 5000) -> str:
        """The output, which must be the same on libgc, on Brigade, and with constant collection."""
        expected = run(*command, env=QUIET, cwd=self.scratch).stdout
        self.assertEqual(self.on_brigade(*command, least=0), expected)
        self.assertEqual(self.on_brigade(*command, least=10, options=f"collect-every={every},"
                                         "workers=4,policy=adaptive:min-run-us=0"), expected)
        return expected

    def check_features(self, names: str, *command: str | Path) -> None:
        self.assertEqual(self.compare(*command), "".join(f"{name} ok\n" for name in names.split()))


class Guile(VmTest):
    def compile(self, source: str | Path) -> list[str]:
        return ["guile", "-c", f'((@ (system base compile) compile-file) {source} '
                               '#:output-file "out.go" #:warning-level 0)']

    def test_features(self) -> None:
        self.check_features("weak-table weak-vector guardian threads continuations after-gc-hook "
                            "fork", "guile", FEATURES / "features.scm")

    def test_workloads(self) -> None:
        self.assertEqual(self.compare("guile", WORKLOADS / "programs.scm", "trees", "8", every=500),
                         "2525\n")
        self.compare("guile", WORKLOADS / "programs.scm", "tables", "10")

    def test_it_compiles_its_own_modules(self) -> None:
        modules = ["ice-9/psyntax-pp.scm", "ice-9/boot-9.scm"] if LONG else []
        for module in ["ice-9/format.scm", *modules]:
            command = self.compile(f'(%search-load-path "{module}")')
            run(*command, cwd=self.scratch)
            expected = (self.scratch / "out.go").read_bytes()
            (self.scratch / "out.go").unlink()
            self.on_brigade(*command, least=10)
            self.assertTrue((self.scratch / "out.go").read_bytes() == expected, module)

    def test_it_survives_a_full_heap(self) -> None:
        program = ("(display (catch 'out-of-memory (lambda () (make-vector 100000000 0)) "
                   "(lambda (key . _) key)))")
        self.assertEqual(self.on_brigade("guile", "-c", program, options="heap-max=64M", least=0),
                         "out-of-memory")

    def test_the_manual_s_ramp_up_puts_collections_off(self) -> None:
        manual = (SOURCE / "docs/libgc.md").read_text()
        example = re.search(r"```scheme\n(.*?)```\n+```output\n(.*?)```", manual, re.DOTALL)
        assert example
        self.assertEqual(self.on_brigade("guile", "-c", example[1], least=0), example[2])


class Ecl(VmTest):
    ECL = ("ecl", "--norc", "--shell")

    def test_features(self) -> None:
        self.check_features("weak-table weak-pointer finalizers threads",
                            *self.ECL, FEATURES / "features.lisp")

    def test_workloads(self) -> None:
        self.assertEqual(self.compare(*self.ECL, WORKLOADS / "programs.lisp", "trees", "12"),
                         "16382\n")
        self.compare(*self.ECL, WORKLOADS / "programs.lisp", "tables", "10")


class Neko(VmTest):
    def compile(self, source: Path) -> Path:
        copy = Path(shutil.copy(source, self.scratch))
        self.on_brigade("nekoc", copy, options="collect-every=5000")
        return copy.with_suffix(".n")

    def test_features(self) -> None:
        self.check_features("threads finalizers", "neko", self.compile(FEATURES / "features.neko"))

    def test_workloads(self) -> None:
        program = self.compile(WORKLOADS / "programs.neko")
        self.assertEqual(self.compare("neko", program, "trees", "8", every=100), "2525\n")
        self.compare("neko", program, "tables", "11")


class Nix(VmTest):
    def evaluate(self, workload: str, size: int) -> str:
        return self.compare("nix-instantiate", "--store", "dummy://", "--eval",
                            WORKLOADS / "programs.nix", "-A", "result", "--argstr", "workload",
                            workload, "--argstr", "size", str(size))

    def test_workloads(self) -> None:
        self.assertEqual(self.evaluate("trees", 12), f"{2 * 8191 + 256 * 127}\n")
        self.evaluate("tables", 9)


class W3m(VmTest):
    def test_it_lays_out_a_long_table(self) -> None:
        page = self.scratch / "page.html"
        page.write_text("<table>" + "".join(f"<tr><td>row {i}<td><a href={i}><b>{i * i}</b></a>"
                                            for i in range(2000)) + "</table>")
        text = self.compare("env", f"HOME={self.scratch}", "w3m", "-dump", page)
        self.assertEqual(text.split(), [word for i in range(2000)
                                        for word in ("row", str(i), str(i * i))])


class Crystal(VmTest):
    def compile(self, source: Path, *flags: str) -> Path:
        self.on_brigade("env", f"CRYSTAL_CACHE_DIR={self.scratch}/cache", "crystal", "build",
                        "--no-debug", *flags, "-o", "program", source, least=5)
        return self.scratch / "program"

    def test_features(self) -> None:
        for flags in [(), ("-Dpreview_mt",)]:
            self.check_features("fibers weak-references finalizers child-process",
                                self.compile(FEATURES / "features.cr", *flags))

    def test_workloads(self) -> None:
        program = self.compile(WORKLOADS / "programs.cr")
        self.assertEqual(self.compare(program, "trees", "8", every=100), "4539\n")
        self.compare(program, "tables", "11")


if __name__ == "__main__":
    unittest.main()
