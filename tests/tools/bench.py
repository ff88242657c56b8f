"""`brigade bench`. No test depends on how long anything takes."""
import json
import shutil
import unittest
from typing import Any

from tests.support.project import BRIGADE, ScratchTest, run


class RealPrograms(unittest.TestCase):
    def test_both_collectors_reach_the_same_checksum(self) -> None:
        report = json.loads(run(BRIGADE, "bench", "--json", "-r1", "-x", "2", "splay").stdout)
        (case,) = report["cases"]
        (theirs,), (ours,) = case["baseline"]["runs"], case["subject"]["runs"]
        self.assertEqual(theirs["checksum"], ours["checksum"])
        self.assertGreater(ours["collections"], 0)

    def test_scheduler_suite_measures_every_case(self) -> None:
        report = json.loads(run(BRIGADE, "bench", "scheduler", "--json", "-r1").stdout)
        self.assertEqual([case["case"] for case in report["cases"]],
                         run(BRIGADE, "bench", "scheduler", "--list").stdout.splitlines())
        for case in report["cases"]:
            self.assertGreater(case["figures"][0]["subject"], 0)

    def test_bad_input_is_refused_with_its_cause(self) -> None:
        for arguments, cause in ((["tres"], "'tres'"), (["--rounds=0"], "--rounds"),
                                 (["--timeout=soon"], "'soon'"), (["trees", "-x", "2"], "-x"),
                                 (["-w 2x trees"], "-w 2x"), (["-x", "nan", "trees"], "-x nan"),
                                 (["-o", "färg=red"], "färg"), (["features", "weak@5x"], "COUNT"),
                                 (["scheduler", "-w", "2", "burst"], "no flags")):
            with self.subTest(arguments):
                self.assertIn(cause, run(BRIGADE, "bench", *arguments, status=2).stderr)


class ScriptedPrograms(ScratchTest):
    """A copy of the command, whose two programs print the figures that a test gives them."""

    def script(self, collector: str, *steps: str) -> None:
        """The program takes one shell step each time it runs, and then repeats the last."""
        program = self.scratch / f"libexec/brigade/yardstick-{collector}"
        program.parent.mkdir(parents=True, exist_ok=True)
        arms = "".join(f"{turn}) {step};;\n" for turn, step in enumerate(steps, 1))
        program.write_text(f'#!/bin/sh\necho "{collector} $* [$BRIGADE_OPTIONS]" >>log\n'
                           f'case $(grep -c ^{collector} log) in\n{arms}*) {steps[-1]};;\nesac\n')
        program.chmod(0o755)

    @staticmethod
    def prints(wall_ms: float, stopped_ms: float = 1, checksum: int = 7) -> str:
        figures = {"wall_ms": wall_ms, "stopped_ms": stopped_ms, "checksum": checksum}
        return f"echo '{json.dumps(figures)}'"

    def setUp(self) -> None:
        super().setUp()
        (self.scratch / "bin").mkdir()
        shutil.copy(BRIGADE, self.scratch / "bin")
        self.script("boehm", self.prints(100))
        self.script("brigade", self.prints(50))

    def bench(self, *arguments: str, status: int = 0, inherited: str = "") -> str:
        return run(self.scratch / "bin/brigade", "bench", *arguments, status=status,
                   cwd=self.scratch, env={"BRIGADE_OPTIONS": inherited}).stdout

    def cases(self, *arguments: str, status: int = 0) -> Any:
        return json.loads(self.bench("--json", *arguments, status=status))["cases"]

    def log(self) -> list[str]:
        return (self.scratch / "log").read_text().splitlines()

    def test_table_shows_medians_against_targets(self) -> None:
        self.script("boehm", *(self.prints(wall, 30) for wall in (900, 100, 90)))
        self.script("brigade", *(self.prints(wall, 20) for wall in (1, 70, 50)))
        rows = [line.split() for line in self.bench("-r3", "splay").splitlines()]
        self.assertEqual(rows[1], ["splay", "wall_ms", "100.0", "50.0", "2.00x", "1.8x", "met"])
        self.assertEqual(rows[2][1:], ["stopped_ms", "30.0", "20.0", "1.50x", "2.2x", "missed"])
        self.assertEqual(rows[-1][-3:], ["1", "of", "2."])

    def test_even_rounds_take_the_mean_of_the_middle_two(self) -> None:
        self.script("brigade", *map(self.prints, (40, 1, 10, 500)))
        self.assertEqual(self.cases("-r4", "splay")[0]["figures"][0],
                         {"figure": "wall_ms", "bystander": None, "baseline": 100, "subject": 25,
                          "ratio": 4, "goal": "times_better", "target": 1.8, "met": True})

    def test_runs_are_interleaved_and_get_the_options(self) -> None:
        self.bench("-r2", "-o", "plan=semispace", "-o", "log=on", "trees", inherited="verify=on")
        options = "[verify=on,plan=semispace,log=on]"
        self.assertEqual(self.log(), [f"boehm trees {options}", f"brigade trees {options}"] * 2)

    def test_a_case_means_the_same_however_it_is_typed(self) -> None:
        for typed in (["-b 2 -w 8 pause-small"], ["-w", "8", "-b2", "pause-small"],
                      [" -w8  -b 2 Pause-Small\r"], ["-b 2 -w 8 pause-small"] * 2):
            (case,) = self.cases("-r1", *typed)
            self.assertEqual((case["case"], case["figures"][0]["target"]),
                             ("-b 2 -w 8 pause-small", 4))

    def test_an_unlisted_case_has_figures_but_no_target(self) -> None:
        unlisted, listed = self.cases("-r1", "-x 2 splay", "cache")
        self.assertEqual([(row["figure"], row["met"]) for row in unlisted["figures"]],
                         [("wall_ms", None), ("stopped_ms", None)])
        self.assertEqual((listed["case"], self.log()[0]), ("cache", "boehm -x 2 splay []"))

    def test_a_failing_baseline_is_reported_and_not_run_again(self) -> None:
        self.script("boehm", "echo out of memory >&2; exit 3")
        (case,) = self.cases("-r3", "-x 1.5 cache")
        self.assertEqual(case["baseline"]["failure"], "out of memory")
        self.assertTrue(case["figures"][0]["met"])
        self.assertEqual(len(self.log()), 4)

    def test_a_bad_run_of_brigade_fails_and_yields_no_figure(self) -> None:
        for step, failure in ((self.prints(50, checksum=8), "checksums differ"),
                              ("kill -KILL $$", "Killed"), ("echo oops", "not JSON"),
                              (r"printf 'caf\351' >&2; exit 1", "caf\ufffd")):
            (self.scratch / "log").write_text("")
            self.script("brigade", self.prints(50), step, self.prints(50))
            bad, next_case = self.cases("-r2", "splay", "cache", status=1)
            self.assertIn(failure, bad["subject"]["failure"])
            self.assertEqual([(row["subject"], row["met"]) for row in bad["figures"]],
                             [(None, False)] * 2)
            self.assertEqual(next_case["figures"][0]["subject"], 50)

    def test_a_suite_on_libgc_refuses_to_run_without_it(self) -> None:
        for suite in ("libgc", "vms"):
            done = run(self.scratch / "bin/brigade", "bench", suite, status=1)
            self.assertIn("libgc.so.1 is missing", done.stderr)

    def test_a_hung_run_is_ended(self) -> None:
        self.script("brigade", "exec sleep 100")
        (case,) = self.cases("--timeout=1", "splay", status=1)
        self.assertEqual(case["subject"]["failure"], "still running after 1 s")


if __name__ == "__main__":
    unittest.main()
