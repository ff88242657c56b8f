"""The suites ramp, latency and features of `brigade bench`. No test depends on a time."""
import json
import shutil
import unittest
from pathlib import Path
from typing import Any

from tests.support.project import BRIGADE, BUILD, SOURCE, ScratchTest, run


def bench(*arguments: str | Path) -> dict[str, Any]:
    report = json.loads(run(BRIGADE, "bench", "--json", "-r1", *arguments).stdout)
    return {case["case"]: case for case in report["cases"]}


class Suites(ScratchTest):
    def assert_plots(self, page: Path, charts: int, legend: str) -> None:
        run("node", SOURCE / "tests/tools/plots.js", page, str(charts), legend)

    def test_only_the_unhinted_load_collects(self) -> None:
        page = self.scratch / "ramp.html"
        cases = bench("ramp", "--html", page, "loader@60", "loader@240", "misuse-soft")
        (plain,), (hinted,) = (cases["loader@60"][role]["runs"] for role in ("baseline", "subject"))
        self.assertGreater(plain["load_collections"], 0)
        self.assertEqual(hinted["load_collections"], 0)
        self.assertGreater(plain["collections"],
                           cases["loader@240"]["baseline"]["runs"][0]["collections"])
        self.assertLess(cases["misuse-soft"]["subject"]["runs"][0]["peak_rss_mib"], 40)
        self.assert_plots(page, 2, "hinted,plain")

    def test_stalls_and_utilisation_agree(self) -> None:
        page = self.scratch / "latency.html"
        case = bench("latency", "--html", page, "splay")["splay"]
        for role in ("bystander", "baseline", "subject"):
            (figures,) = case[role]["runs"]
            longest_ns = figures["distribution"][0][0]
            self.assertGreater(figures["collections"], 0)
            self.assertAlmostEqual(longest_ns / 1e6, figures["stall_max_ms"], 2)
            for window_ns, share in figures["utilisation"]:
                self.assertGreaterEqual(share, 0)
                self.assertLessEqual(share, max(0, 1 - longest_ns / window_ns) + 0.001)
            self.assertGreater(figures["utilisation"][-1][1], 0)
        self.assert_plots(page, 2, "concurrent,mark-sweep,Boehm")

    def test_every_feature_gives_right_results_at_its_smaller_size(self) -> None:
        smaller = run(BRIGADE, "bench", "features", "--list").stdout.split()[::2]
        cases = bench("features", *smaller)
        self.assertEqual(list(cases), smaller)
        lacking = set()
        for name, case in cases.items():
            self.assertIsNone(case["baseline"]["failure"])
            self.assertGreater(case["figures"][0]["subject"], 0)
            if case["figures"][0]["baseline"] is None:
                lacking.add(name.split("@")[0])
        self.assertEqual(lacking, {"ephemerons", "pins", "hashes"})

    def test_an_install_may_have_spaces_and_signs_in_its_path(self) -> None:
        prefix = self.scratch / "my tools=new"
        (prefix / "bin").mkdir(parents=True)
        for folder in BUILD.glob("lib*"):
            (prefix / folder.name).symlink_to(folder)
        command = shutil.copy(BRIGADE, prefix / "bin")
        for suite, case in (("vms", "guile-start"), ("libgc", "rewire")):
            run(command, "bench", suite, "-r1", case, env={"XDG_CACHE_HOME": str(self.scratch)})

    def test_a_page_that_cannot_be_had_is_an_error(self) -> None:
        self.assertIn("no plots", run(BRIGADE, "bench", "--html", "a.html", status=2).stderr)
        self.assertIn("missing", run(BRIGADE, "bench", "ramp", "-r1", "loader", "--html",
                                     self.scratch / "missing/a.html", status=1).stderr)


if __name__ == "__main__":
    unittest.main()
