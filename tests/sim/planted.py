"""The simulator finds no bug in the scheduler, and each of the bugs in planted.cmake."""
import json
import re
import shlex
import unittest

from tests.support.project import BRIGADE, BUILD, SOURCE, ScratchTest, run

PLANTED = BUILD / "tests/sim/planted"
HANG = "every thread is asleep"


class Exploration(ScratchTest):
    def schedules(self, *arguments: str) -> int:
        return int(json.loads(run(BRIGADE, "sim", "--json", *arguments).stdout)["schedules"])

    def test_the_scheduler_passes_random_schedules(self) -> None:
        self.assertEqual(self.schedules("--explore=100000"), 100000)

    def test_the_scheduler_passes_every_small_schedule(self) -> None:
        self.assertGreater(self.schedules("--exhaustive=1", "--policy=wake-one,adaptive"), 1000)
        self.assertGreater(self.schedules("--exhaustive=1", "fork", "--workers=3"), 1000)
        self.assertGreater(self.schedules("--exhaustive=1", "fork", "--guests=1"), 1000)

    def test_the_abolished_scheduler_is_slow_but_right(self) -> None:
        self.assertEqual(self.schedules("--explore=3000", "--policy=abolished"), 3000)

    def test_every_planted_bug_is_found_and_can_be_repeated(self) -> None:
        bugs = re.findall(r"^plant\((\S+)", (SOURCE / "tests/sim/planted.cmake")
                          .read_text(), re.MULTILINE)
        self.assertGreaterEqual(len(bugs), 5)
        for bug in bugs:
            with self.subTest(bug):
                report = run(PLANTED / bug, "--explore=100000", status=1).stderr
                failure = re.search(r"FAILED in schedule \d+: (.*)", report)
                command = re.search(r"Repeat with: (.*)", report)
                assert failure and command, report
                self.assertIn("Scheduler: round", report)
                again = run(*shlex.split(command[1]), status=1).stderr
                self.assertIn(f"FAILED in schedule 1: {failure[1]}", again)

    def test_the_lost_wake_up_takes_exactly_one_preemption(self) -> None:
        run(PLANTED / "lost-wake-up", "--exhaustive=0")
        self.assertIn(HANG, run(PLANTED / "lost-wake-up", "--exhaustive=1", status=1).stderr)

    def test_a_report_shows_names_as_text(self) -> None:
        graph = self.scratch / "graph.json"
        packets = [{"count": 3, "us": 1}]
        graph.write_text(json.dumps({"buckets": [{"name": "a\x1b[2Jb", "packets": packets}]}))
        report = run(PLANTED / "lost-wake-up", "--explore=100000", graph, status=1).stderr
        self.assertIn("bucket a\\u001b[2Jb", report)
        self.assertNotIn("\x1b", report)


if __name__ == "__main__":
    unittest.main()
