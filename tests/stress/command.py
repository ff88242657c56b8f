"""`brigade stress`, and a user's policy in a real VM. No test depends on timing."""
import json
import re
import signal
import subprocess
import time
import unittest
from pathlib import Path

from tests.support.project import BRIGADE, BUILD, CC, SOURCE, ScratchTest, run

EXAMPLE = (SOURCE / "tools/trial/example_policy.c").read_text()


class Stress(ScratchTest):
    def build_policy(self, first_statement: str = "") -> Path:
        """The example policy, which does something more before it decides whom to wake."""
        source, module = self.scratch / "mine.c", self.scratch / "my policy.so"
        source.write_text("#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
                          + EXAMPLE.replace("  bool overdue", first_statement + "bool overdue"))
        run(CC, "-shared", "-fPIC", f"-I{SOURCE}/scheduler/include", source, "-o", module)
        return module

    def test_the_manual_shows_the_example_policy(self) -> None:
        self.assertIn(EXAMPLE, (SOURCE / "docs/policies.md").read_text())

    def test_a_users_policy_is_soaked_with_graphs_and_collections(self) -> None:
        totals = json.loads(run(BRIGADE, "stress", "--json", "--trials=2", "--seed=8",
                                "--policy", self.build_policy()).stdout)
        self.assertEqual(totals["trials"], 2)
        self.assertGreater(totals["rounds"], 0)
        self.assertGreater(totals["collections"], 0)

    def test_a_users_policy_directs_a_real_vm(self) -> None:
        module = self.build_policy("_exit((int)call->parameters[DELAY_US]);")
        run(BUILD / "libexec/brigade/yardstick-brigade", "pause-small", status=42,
            env={"BRIGADE_OPTIONS": f"workers=2, policy={module}:delay-us=42"})

    def test_a_hang_or_a_crash_shows_the_state_and_how_to_repeat_it(self) -> None:
        for statement, patience, cause in (("for (;;) pause();", 2, "a hang"),
                                           ("abort();", 60, "Aborted")):
            module = self.build_policy(statement)
            report = run(BRIGADE, "stress", f"--patience={patience}", "--seconds=100",
                         "--workers=2", "tree", "-p", module, status=1).stderr
            self.assertIn(cause, report)
            self.assertIn("bucket trace: ", report)
            self.assertRegex(report, f"Repeat with: brigade stress .* -p '{re.escape(str(module))}'"
                                     " --trials 1 --seed 1\n")

    def test_a_run_that_was_suspended_has_not_hung(self) -> None:
        module = self.build_policy('static int begun; if (!begun++) puts(""), fflush(stdout);')
        with subprocess.Popen([BRIGADE, "stress", "tree", "--patience=3", "--workers=2",
                               "--rounds=100", "-p", module], stdout=subprocess.PIPE) as process:
            assert process.stdout
            process.stdout.readline()
            process.send_signal(signal.SIGSTOP)
            time.sleep(4.5)
            process.send_signal(signal.SIGCONT)
            self.assertEqual(process.wait(), 0)

    def test_calibration_refuses_what_it_would_ignore(self) -> None:
        for argument, cause in (("tiny", "no GRAPH"), ("--html=p.html", "--html")):
            self.assertIn(cause, run(BRIGADE, "stress", "--calibrate", argument, status=2).stderr)

    def test_policies_are_compared_side_by_side(self) -> None:
        report = json.loads(run(BRIGADE, "stress", "tiny", "--json", "--workers=4", "--rounds=5",
                                "--busy=0,1", "-p", "wake-all,abolished").stdout)
        self.assertFalse(report["simulated"])
        self.assertEqual([(row["swept"]["busy"], row["policy"]) for row in report["rows"]],
                         [(0, "wake-all"), (0, "abolished"), (1, "wake-all"), (1, "abolished")])
        self.assertGreaterEqual(report["rows"][1]["wakeups"], 2)

    def test_a_run_opens_in_the_timeline(self) -> None:
        table = run(BRIGADE, "stress", "small", "--rounds=3", "-pabolished", "--timeline=run.html",
                    cwd=self.scratch).stdout
        self.assertIn("Measured on real threads", table)
        self.assertIn("prepare own context", (self.scratch / "run.html").read_text())

    def test_simulated_costs_are_not_its_flags(self) -> None:
        self.assertIn("--cores", run(BRIGADE, "stress", "--cores=4", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
