"""`brigade run`, the environment, and the tools under the libgc binding."""
import json
import signal
import unittest

from tests.support.project import BRIGADE, BUILD, CC, ScratchTest, run

RUN = (BRIGADE, "run")
CHURN = ("guile", "-c", "(do ((i 0 (1+ i))) ((= i 3000)) (make-list 1000 i))")
THREADS = BUILD / "tests/libgc/test_libgc_threads"
ON_BRIGADE = {"EXPECT_BRIGADE": "1"}


def collections(*flags: str, **variables: str) -> int:
    done = run(*RUN, *flags, *CHURN, env={"GC_PRINT_STATS": "1", **variables})
    return done.stderr.count("brigade: #")


class Run(ScratchTest):
    def test_arguments_status_and_signals_pass_through(self) -> None:
        done = run(*RUN, "guile", "-c", "(write (cdr (command-line))) (exit 7)", "-o", "a b", "",
                   status=7)
        self.assertEqual((done.stdout, done.stderr), ('("-o" "a b" "")', ""))
        run(*RUN, "--", "guile", "-c", "(kill (getpid) SIGTERM) (sleep 9)", status=-signal.SIGTERM)

    def test_it_says_when_a_program_has_no_libgc_and_children_still_do(self) -> None:
        done = run(*RUN, "-o", "log=on", "sh", "-c", "guile -c '(gc)' && echo done")
        self.assertIn("sh does not load libgc.so.1", done.stderr)
        self.assertIn("full (explicit)", done.stderr)
        self.assertEqual(done.stdout, "done\n")

    def test_mistakes_are_named(self) -> None:
        self.assertIn("name a program", run(*RUN, status=2).stderr)
        self.assertIn("cannot run no-such", run(*RUN, "no-such", status=127).stderr)
        self.assertIn("'colour'", run(*RUN, "-o", "colour=red", *CHURN, status=1).stderr)
        self.assertIn("semispace needs", run(*RUN, "-o", "plan=semispace", *CHURN, status=1).stderr)
        self.assertIn("GC_MARKERS", run(*RUN, *CHURN, env={"GC_MARKERS": "x"}, status=1).stderr)

    def test_variables_are_defaults_for_the_options(self) -> None:
        self.assertGreater(collections(), 3)
        self.assertEqual(collections(GC_INITIAL_HEAP_SIZE="200m"), 0)
        self.assertEqual(collections(GC_DONT_GC="1"), 0)
        self.assertGreater(collections("-o", "heap-min=0", GC_INITIAL_HEAP_SIZE="200m"), 3)

    def test_a_call_that_cannot_be_honoured_ends_the_program(self) -> None:
        source, program = self.scratch / "leaks.c", self.scratch / "leaks"
        source.write_text("#include <gc.h>\nint main(void) { GC_set_find_leak(1); }\n")
        run(CC, source, "-o", program, "-lgc")
        self.assertIn("GC_set_find_leak", run(*RUN, program, status=-signal.SIGABRT).stderr)

    def test_threads_run_under_the_profiler_a_policy_and_the_verifier(self) -> None:
        profile = self.scratch / "profile.json"
        run(*RUN, "-o", f"profile={profile},workers=3,verify=on", THREADS, env=ON_BRIGADE)
        self.assertIn("test_libgc_threads", profile.read_text())
        run(*RUN, "-o", "policy=adaptive:min-run-us=0,collect-every=3000", THREADS, env=ON_BRIGADE)

    def test_a_trace_shows_the_binding_s_stages(self) -> None:
        trace = self.scratch / "trace"
        run(BRIGADE, "trace", "-o", trace, "--", *RUN, THREADS, env=ON_BRIGADE)
        self.assertIn("clear links", run("babeltrace2", trace).stdout)
        run(BRIGADE, "timeline", trace)

    def test_the_suite_measures_both_libraries(self) -> None:
        done = run(BRIGADE, "bench", "vms", "--rounds", "1", "--json", "neko-trees", "ecl-trees",
                   env={"XDG_CACHE_HOME": str(self.scratch)})
        neko, ecl, mean = json.loads(done.stdout)["cases"]
        for library in ("baseline", "subject"):
            self.assertGreater(neko[library]["runs"][0]["collections"], 3)
        self.assertAlmostEqual(mean["figures"][0]["ratio"] ** 2,
                               neko["figures"][0]["ratio"] * ecl["figures"][0]["ratio"], places=4)


if __name__ == "__main__":
    unittest.main()
