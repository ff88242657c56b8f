"""`brigade sim`. Its times are virtual, so these tests may depend on them."""
import json
import re
import unittest
from typing import Any

from tests.support.project import BRIGADE, BUILD, SOURCE, ScratchTest, run


def rows(*arguments: str) -> Any:
    return json.loads(run(BRIGADE, "sim", "--json", *arguments).stdout)["rows"]


class DefaultPolicy(unittest.TestCase):
    def test_a_wide_collection_uses_64_cores_well(self) -> None:
        self.assertGreater(rows("wide", "--cores=64")[0]["efficiency"], 0.8)

    def test_a_tiny_collection_is_no_slower_with_256_workers(self) -> None:
        one, many = rows("tiny", "--cores=1,256")
        self.assertEqual(many["wakeups"], 0)
        self.assertLessEqual(many["p50_ns"], 1.01 * one["p50_ns"])

    def test_it_is_within_a_tenth_of_the_best_in_every_scenario(self) -> None:
        for row in rows("--cores=2,8,64", "--rounds=9",
                        "--policy=adaptive,wake-one,steal-half,steal-one,oldest-first"):
            if row["policy"] == "adaptive":
                self.assertLess(row["over_best"], 1.1, row)

    def test_frozen_helpers_cost_nothing(self) -> None:
        (alone,), (frozen,) = rows("tree", "--workers=1"), rows("tree", "--workers=8", "--frozen=7")
        self.assertAlmostEqual(frozen["p50_ns"] / alone["p50_ns"], 1, delta=0.02)

    def test_a_late_wake_up_delays_only_the_abolished_scheduler(self) -> None:
        ours, theirs = rows("small", "--late=1", "--late-us=5000", "-p", "adaptive,abolished")
        self.assertLess(ours["p99_ns"], 250e3)
        self.assertGreater(theirs["p50_ns"], 5e6)


class Machine(unittest.TestCase):
    def test_the_same_arguments_give_the_same_bytes(self) -> None:
        arguments = ("sim", "--json", "tree", "concurrent", "--cores=3,16", "--rounds=4", "-pall",
                     "--busy=2", "--guests=2", "--late=0.1", "--spurious=0.1", "--preempt=1e-4")
        first = run(BRIGADE, *arguments).stdout
        self.assertEqual(run(BRIGADE, *arguments, env={"PADDING": "x" * 1234}).stdout, first)
        self.assertNotEqual(json.loads(run(BRIGADE, *arguments, "--seed=2").stdout)["rows"],
                            json.loads(first)["rows"])

    def test_each_cost_and_fault_lengthens_the_pause(self) -> None:
        for sweep in ("wake-ns=0,20000", "latency-ns=0,1e6", "line-ns=0,3000", "steal-ns=0,1e5",
                      "access-ns=0.1,100", "clock-ns=0,1000", "busy=0,8", "preempt=0,0.01"):
            with self.subTest(sweep):
                low, high = rows("tree", "--cores=4", "-pwake-one", "--sweep", sweep)
                self.assertGreater(high["mean_ns"], 1.02 * low["mean_ns"])

    def test_work_cannot_exceed_the_cores(self) -> None:
        for row in rows("tree", "array", "--cores=1,3", "--workers=8", "--rounds=3", "-pall"):
            self.assertLessEqual(row["efficiency"], 1)


class Input(ScratchTest):
    def graph(self, text: str) -> str:
        path = self.scratch / "graph.json"
        path.write_bytes(text.encode())
        return str(path)

    def test_the_manuals_graph_runs_however_it_is_saved(self) -> None:
        block = re.search(r"```json\n(.*?)```", (SOURCE / "docs/policies.md").read_text(), re.S)
        assert block
        clean = rows(self.graph(block[1]))
        self.assertEqual(clean[0]["work_ns"], 7560000)
        self.assertEqual(rows(self.graph("\ufeff" + block[1].replace("\n", "\r\n"))), clean)

    def test_a_printed_scenario_runs_as_the_scenario_does(self) -> None:
        path = self.graph(run(BRIGADE, "sim", "--print-graph", "fixpoint").stdout)
        self.assertEqual(rows(path)[0]["mean_ns"], rows("Fixpoint")[0]["mean_ns"])

    def test_a_printed_graph_keeps_every_nanosecond(self) -> None:
        graph = {"buckets": [{"name": "a", "packets": [{"us": 59999999.999}]}]}
        printed = run(BRIGADE, "sim", "--print-graph", self.graph(json.dumps(graph))).stdout
        self.assertEqual(json.loads(printed), graph)

    def test_many_empty_packets_get_few_rounds(self) -> None:
        graph = {"buckets": [{"name": "a", "packets": [{"count": 20000}]}]}
        self.assertEqual(rows(self.graph(json.dumps(graph)))[0]["rounds"], 5)

    def test_a_name_stays_text_in_the_table_and_keeps_it_aligned(self) -> None:
        name = "é\x1b\n.json"
        (self.scratch / name).write_text(run(BRIGADE, "sim", "--print-graph", "tiny").stdout)
        lines = run(BRIGADE, "sim", name, "tiny", cwd=self.scratch).stdout.splitlines()
        self.assertTrue(lines[1].startswith(r"é\u001b\u000a.json "), lines)
        self.assertEqual(len({len(line) for line in lines[:3]}), 1, lines)

    def test_the_table_outlives_a_page_that_cannot_be_written(self) -> None:
        done = run(BRIGADE, "sim", "tiny", "--html", self.scratch / "missing/p.html", status=2)
        self.assertIn("adaptive", done.stdout)

    def test_a_parameter_of_a_loaded_policy_is_swept(self) -> None:
        soon, never = rows("small", "-p", str(BUILD / "libexec/brigade/patient.so"),
                           "--sweep", "delay-us = 0, 1000")
        self.assertEqual((soon["swept"], never["wakeups"]), ({"delay-us": 0}, 0))
        self.assertLess(soon["p50_ns"], never["p50_ns"])

    def test_a_collection_of_a_trace_replays(self) -> None:
        trace = str(self.scratch / "trace")
        run(BRIGADE, "trace", "-o", trace, BUILD / "libexec/brigade/yardstick-brigade",
            "pause-tiny")
        graph = json.loads(run(BRIGADE, "sim", trace, "--collection=3", "--print-graph").stdout)
        recorded_us = sum(packet["us"] for bucket in graph["buckets"]
                          for packet in bucket["packets"])
        self.assertGreater(recorded_us, 0)
        (row,) = rows(trace, "--collection=3")
        self.assertAlmostEqual(row["work_ns"] / 1000 / recorded_us, 1, delta=0.01)
        self.assertIn("999999", run(BRIGADE, "sim", trace, "--collection=999999", status=2).stderr)

    def test_the_plots_in_a_browser(self) -> None:
        name = "<b>&amp;.json"
        (self.scratch / name).write_text(run(BRIGADE, "sim", "--print-graph", "small").stdout)
        for arguments in (["--html=swept.html", "--cores=2,4"], ["--html=plain.html"]):
            run(BRIGADE, "sim", name, "-p", "adaptive,wake-all", *arguments, cwd=self.scratch)
        run("node", SOURCE / "tests/sim/page.js", self.scratch)

    def test_watching_a_run_does_not_change_it(self) -> None:
        page = self.scratch / "run.html"
        self.assertEqual(rows("tree", "--cores=4", f"--timeline={page}"), rows("tree", "--cores=4"))
        self.assertIn("brigade-3", page.read_text())

    def test_a_bad_graph_is_refused_with_its_cause(self) -> None:
        def packet(**fields: object) -> str:
            return json.dumps({"buckets": [{"name": "a", "packets": [fields]}]})

        for text, cause in (("", "graph.json is not JSON: line 1"), ("[]", "Expected object"),
                            ('{"buckets": []}', "1 to 63"),
                            ('{"buckets": [{"name": "a"}, {"name": "a"}]}', "two buckets"),
                            ('{"buckets": [{"name": "a", "after": ["a"]}]}', "above it"),
                            ('{"buckets": [{"name": "a", "after": [1]}]}', "above it"),
                            (packet(ms=1), "ms"), (packet(us=-1), "us is -1"),
                            (packet(count=0), "at least 1"), (packet(into="a"), "into"),
                            (packet(spawns={}), "must be a list"),
                            (packet(count=1.5), "whole"), (packet(count=1e7), "more than"),
                            (packet(name="scan", us="5"), '"name": "scan", "us": "5"'),
                            (packet(us=1e7, split_us=0.001), "more than"),
                            (packet(count=10**15), "more than")):
            with self.subTest(text):
                self.assertIn(cause, run(BRIGADE, "sim", self.graph(text), status=2).stderr)

    def test_bad_arguments_are_refused_with_their_cause(self) -> None:
        for arguments, cause in ((["--cores=257"], "1 to 256"), (["--cores=1.5"], "whole"),
                                 (["--cores="], "no value"), (["--late=nan"], "late"),
                                 (["--seed=-1"], "--seed"), (["tiney"], "tiney"),
                                 (["-p", "fast"], "wake-all"), (["--sweep=spin=1"], "'spin'"),
                                 (["--sweep=spin-us=-1"], "spin-us"), (["-p", ""], "no policy"),
                                 (["tiny", "--collection=3"], "folder of a trace"),
                                 ([str(self.scratch)], "trace"),
                                 (["-pabolished", "--frozen=1"], "never finish"),
                                 (["--timeline=t.html"], "one run"),
                                 (["--explore=1", "--html=p.html"], "--html"),
                                 (["tiny", "--html=missing/p.html"], "missing/p.html")):
            with self.subTest(arguments):
                self.assertIn(cause, run(BRIGADE, "sim", *arguments, status=2,
                                         cwd=self.scratch).stderr)


if __name__ == "__main__":
    unittest.main()
