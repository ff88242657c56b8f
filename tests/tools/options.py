"""`brigade` itself, and `brigade options`."""
import json
import unittest

from tests.support.project import BRIGADE, SOURCE, run


class Command(unittest.TestCase):
    def test_every_listed_command_has_help(self) -> None:
        lines = run(BRIGADE, "--help").stdout.splitlines()
        names = [line.split()[0] for line in lines if line.startswith("  ")]
        self.assertIn("bench", names)
        for name in names:
            text = run(BRIGADE, name, "--help").stdout
            self.assertIn(f"brigade {name}", text)
            self.assertEqual(run(BRIGADE, "help", name.upper()).stdout, text)

    def test_unknown_command_is_named(self) -> None:
        self.assertIn("'bensh'", run(BRIGADE, "bensh", status=2).stderr)

    def test_lost_output_is_a_failure(self) -> None:
        for arguments, status in (("options", 1), ("timeline --help", 1), ("sim tiny", 2),
                                  ("stress --list", 2), ("sim --print-graph tiny", 2)):
            done = run("sh", "-c", f'"$0" {arguments} >/dev/full', BRIGADE, status=status)
            self.assertIn("cannot write", done.stderr)

    def test_a_name_in_an_error_stays_text(self) -> None:
        for command, status in (("run", 127), ("timeline", 1), ("profile", 1), ("bench", 2),
                                ("sim", 2), ("stress", 2)):
            with self.subTest(command):
                complaint = run(BRIGADE, command, "./é\x1b[2j\udcff", status=status).stderr
                self.assertRegex(complaint, r"\./é\\u001b\[2j(\\xff|\ufffd)")


class Options(unittest.TestCase):
    def test_table_and_json_agree(self) -> None:
        options = json.loads(run(BRIGADE, "options", "--json").stdout)
        self.assertLessEqual({"plan", "heap-max", "workers"}, {row["name"] for row in options})
        table = " ".join(run(BRIGADE, "options").stdout.split())
        for option in options:
            self.assertIn(" ".join("{name} {default} {values} {summary}".format(**option).split()),
                          table)

    def test_manual_has_the_current_table(self) -> None:
        table = run(BRIGADE, "options", "--markdown").stdout
        self.assertTrue(f"\n\n{table}\n" in (SOURCE / "docs/options.md").read_text(),
                        f"the table in docs/options.md should be:\n{table}")

    def test_stray_argument_is_named(self) -> None:
        self.assertIn("'plan'", run(BRIGADE, "options", "plan", status=2).stderr)


if __name__ == "__main__":
    unittest.main()
