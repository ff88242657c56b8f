"""A program finds the LTTng provider however it was linked, wherever the install has been moved."""
import unittest
from pathlib import Path

from tests.install.package import MINIMAL, build_and_run_consumer
from tests.support.installed import InstalledTest
from tests.support.project import BUILD, CC, SOURCE, run
from tests.support.tracing import Trace, TracingTest


class Lookup(TracingTest, InstalledTest):
    def complaints(self, program: Path) -> str:
        return run(program, env={"BRIGADE_OPTIONS": "trace=on"}).stderr

    def link_statically(self) -> Path:
        """With no run path, so the program cannot find a provider by itself."""
        program = self.scratch / "alone"
        run(CC, "-O2", MINIMAL, *self.pkg_config("--cflags"), self.libraries / "libbrigade.a",
            "-lurcu-cds", "-lurcu-common", "-lm", "-o", program)
        return program

    def test_each_way_of_linking_finds_it(self) -> None:
        consumer = build_and_run_consumer(self.scratch, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        libraries = next(BUILD.glob("lib*/libbrigade.so")).parent
        run(CC, "-O2", MINIMAL, *(f"-I{folder}" for folder in SOURCE.glob("*/include")),
            f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lbrigade", "-o", self.scratch / "built")
        programs = [self.compile(MINIMAL), consumer / "with_shared", consumer / "with_static",
                    self.scratch / "built"]
        self.start_daemon()
        self.start_session()
        for program in programs:
            self.assertEqual(self.complaints(program), "")
        self.assertEqual(len({event.numbers["source"] for event in self.stop_session().events}),
                         len(programs))

    def test_program_without_one_says_so_and_borrows_that_of_brigade_trace(self) -> None:
        program = self.link_statically()
        self.assertRegex(self.complaints(program), "tracing is off: libbrigade-lttng.so")
        run(self.prefix / "bin/brigade", "trace", "-o", self.output, program)
        self.assertGreater(Trace(self.output).counts["collection_end"], 0)

    def test_provider_with_other_events_is_refused(self) -> None:
        provider = self.libraries / "libbrigade-lttng.so"
        provider.write_bytes(provider.read_bytes().replace(b";unpark $role", b";unpark #role"))
        self.assertIn("another version", self.complaints(self.compile(MINIMAL)))

    def test_wholly_static_program_runs_untraced(self) -> None:
        program = self.scratch / "static"
        run(CC, "-O2", "-static", MINIMAL,
            *self.pkg_config("--static", "--cflags", "--libs"), "-o", program)
        self.assertIn("-static", self.complaints(program))


if __name__ == "__main__":
    unittest.main()
