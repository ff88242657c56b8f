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
            self.assertIn(f"brigade {name}", run(BRIGADE, name, "--help").stdout)

    def test_unknown_command_is_named(self) -> None:
        self.assertIn("'bensh'", run(BRIGADE, "bensh", status=2).stderr)

    def test_lost_output_is_a_failure(self) -> None:
        complaint = run("sh", "-c", '"$0" options >/dev/full', BRIGADE, status=1).stderr
        self.assertIn("cannot write", complaint)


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
