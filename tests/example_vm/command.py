"""The example-vm command, its programs' answers, and its suites of `brigade bench`."""
import json
import unittest
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from tests.support.project import BRIGADE, BUILD, SOURCE, ScratchTest, run

VM = BUILD / "bin/example-vm"
PROGRAMS = SOURCE / "bindings/example-vm/programs"


def seeds(seed: int) -> Iterator[int]:
    while True:
        yield seed
        seed = seed * 48271 % 2147483647


def answer(program: str, scale: int) -> int:
    return int(run(VM, "--threads=2", PROGRAMS / f"{program}.sexp", str(scale)).stdout)


def figures(part: str, *arguments: str, options: str = "") -> Any:
    return json.loads(run(BUILD / "libexec/brigade" / part, *arguments,
                          env={"BRIGADE_OPTIONS": options}).stdout)


class Command(ScratchTest):
    def test_sort_agrees_with_python(self) -> None:
        digest = 0
        for number in sorted(islice(seeds(1), 1, 20001)):
            digest = (digest * 31 + number) % 1000000007
        self.assertEqual(answer("sort", 20000), digest)

    def test_words_agrees_with_python(self) -> None:
        total = 0
        for page in range(50):
            counts = Counter(f"word-{page}-{seed % 300}" for seed in islice(seeds(page + 1), 1000))
            total += sum(1 + len(f"first saw {word}") * n * (n + 1) // 2
                         for word, n in counts.items())
        self.assertEqual(answer("words", 50), total)

    def test_arguments_reach_the_script(self) -> None:
        (self.scratch / "a.sexp").write_text("(print (+ 1 (first (arguments))) (arguments))")
        self.assertEqual(run(VM, "a.sexp", "-4", "-t", cwd=self.scratch).stdout, "-3 (-4 -t)\n")

    def test_an_error_names_the_module_that_it_is_in(self) -> None:
        (self.scratch / "my lib").mkdir()
        (self.scratch / "a.sexp").write_text('(import "my lib/b.sexp") (f)')
        (self.scratch / "my lib/b.sexp").write_text('(import "c.sexp") (import "../my lib/b.sexp")')
        (self.scratch / "my lib/c.sexp").write_text("\n(define (f) (/ 1 0))")
        self.assertEqual(run(VM, "a.sexp", cwd=self.scratch, status=1).stderr,
                         "my lib/c.sexp:2: division by zero\n")

    def test_a_script_that_is_imported_back_runs_once(self) -> None:
        (self.scratch / "a.sexp").write_text('(print 1) (import "b.sexp")')
        (self.scratch / "b.sexp").write_text('(import "./a.sexp") (print 2)')
        self.assertEqual(run(VM, "a.sexp", cwd=self.scratch).stdout, "1\n2\n")

    def test_the_profiler_blames_the_lines_of_a_script(self) -> None:
        (self.scratch / "a.sexp").write_text("(define (big)\n  (make-vector 1000000))\n"
                                             "(define (outer) (list (big)))\n"
                                             "(define kept (outer))\n(collect)")
        run(VM, "a.sexp", cwd=self.scratch, env={"BRIGADE_OPTIONS": "profile=p.json"})
        report = json.loads((self.scratch / "p.json").read_text())
        site = max(report["sites"], key=lambda site: int(site["peak"]))
        frames = [report["frames"][number] for number in site["stack"]]
        self.assertEqual([(frame["function"], frame["file"], frame["line"]) for frame in frames],
                         [("big", "a.sexp", 2), ("outer", "a.sexp", 3), ("module", "a.sexp", 4)])

    def test_bad_invocations_say_why(self) -> None:
        self.assertIn("Usage", run(VM, status=2).stderr)
        self.assertIn("from 1 to 64", run(VM, "-t", "65", "a", status=2).stderr)
        self.assertIn("cannot read absent", run(VM, "absent", status=1).stderr)
        self.assertIn("heap-max", run(VM, "a", env={"BRIGADE_OPTIONS": "heap-max=3XB"},
                                      status=1).stderr)


class Benchmarks(unittest.TestCase):
    def test_ten_million_tasks_fit_in_the_memory_of_ten_thousand(self) -> None:
        # In a heap that ten thousand fill.
        few, many = (figures("bench-vm", str(PROGRAMS), "-m2", f"tasks:{tasks}",
                             options="heap-max=2M")
                     for tasks in (10**4, 10**7))
        self.assertEqual(many["checksum"], str(10**7))
        self.assertLess(many["peak_rss_mib"], few["peak_rss_mib"] + 1)

    def test_the_mix_of_slot_maps_takes_under_half_the_memory(self) -> None:
        eager, lazy = (figures("bench-slot-maps", layout, "mix") for layout in ("eager", "lazy"))
        self.assertEqual(eager["checksum"], lazy["checksum"])
        self.assertLess(2 * lazy["bytes_per_object"], eager["bytes_per_object"])

    def test_both_suites_run(self) -> None:
        self.assertIn("wall_ms", run(BRIGADE, "bench", "vm", "-r1", "sort").stdout)
        self.assertIn("read_ns", run(BRIGADE, "bench", "slots", "-r1", "0").stdout)

    def test_any_scale_and_number_of_threads_can_be_asked_for(self) -> None:
        report = json.loads(run(BRIGADE, "bench", "vm", "-r1", "--json", "-m3", "tasks:500").stdout)
        self.assertEqual(report["cases"][0]["subject"]["runs"][0]["checksum"], "500")
        self.assertIn("from 1 to 64", run(BRIGADE, "bench", "vm", "-m", "two", "sort",
                                          status=2).stderr)


if __name__ == "__main__":
    unittest.main()
