"""The LTTng provider, with plain `lttng` and a real daemon."""
import unittest

from tests.support.project import BUILD, run
from tests.support.tracing import Trace, TracingTest, wait_until

FOUR_WORKERS = "trace=on,workers=4,plan=semispace"


class WithoutDaemon(TracingTest):
    def complaints(self, options: str, env: dict[str, str] | None = None) -> list[str]:
        subject = self.subject(options=options, env=env)
        self.assertEqual(subject.do("collect 100")["collection_end"], 100)
        if "trace=on" in options:
            subject.do("enable")  # asking again adds no message
        return subject.end().splitlines()

    def test_unusable_library_is_named_once_and_only_if_asked_for(self) -> None:
        (self.scratch / "liblttng-ust.so.1").touch()
        hidden = {"LD_LIBRARY_PATH": str(self.scratch)}
        self.assertEqual(self.complaints("", hidden), [])
        [complaint] = self.complaints("trace=on", hidden)
        self.assertRegex(complaint, "tracing is off.*liblttng-ust")

    def test_absent_daemon_is_named_once_and_only_if_asked_for(self) -> None:
        self.need_no_system_daemon()
        self.assertEqual(self.complaints(""), [])
        [complaint] = self.complaints("trace=on")
        self.assertRegex(complaint, "tracing is off.*lttng-sessiond")

    def test_lttng_is_loaded_only_if_asked_for(self) -> None:
        for options, loaded in (("trace=off", False), ("trace=on", True)):
            subject = self.subject(options=options)
            subject.do("collect 1")
            with open(f"/proc/{subject.process.pid}/maps") as maps:
                self.assertEqual("liblttng-ust" in maps.read(), loaded)
            subject.end()

    def test_daemon_that_starts_later_finds_the_program(self) -> None:
        subject = self.subject()
        subject.do("enable")
        self.start_daemon()
        wait_until(lambda: "brigade:span_begin" in self.lttng("list", "--userspace"))
        self.start_session()
        subject.end("span late\n")
        self.assertEqual(self.stop_session().spans(), ["late"])

    def test_fork_works(self) -> None:
        subject = self.subject(options="trace=on")
        subject.do("enable")
        subject.end("fork\n" * 5)


class WithDaemon(TracingTest):
    def setUp(self) -> None:
        super().setUp()
        self.start_daemon()

    def test_from_start_up_events_pair_up_and_match_the_statistics(self) -> None:
        self.start_session()
        subject = self.subject(options=FOUR_WORKERS)
        totals = subject.do("collect 50")
        self.assertEqual(subject.end(), "")
        trace = self.stop_session()
        self.assertEqual(trace.counts["collection_end"], 50)
        self.assertEqual({event.texts["name"] for event in trace.named("mutator_arrive")},
                         {"bystander"})
        self.assert_matches(trace, totals)
        self.assert_names_are_readable(trace)
        self.assert_alternate(trace, "stop_request", "resume", by="source")
        self.assert_alternate(trace, "collection_begin", "collection_end", by="source")
        self.assert_alternate(trace, "bucket_open", "bucket_drained", by="bucket")
        self.assert_alternate(trace, "packet_begin", "packet_end", by="thread")
        self.assert_alternate(trace, "context_lease", "context_return", by="index")
        self.assertEqual({event.numbers["source"] for event in trace.events},
                         {subject.process.pid << 32 | 1})
        details = run("babeltrace2", self.output, "-c", "sink.text.details", "-p", "with-data=no")
        self.assertEqual(details.stdout.count("EMF URI: brigade:format:"),
                         details.stdout.count("Event class `brigade:"))
        self.assertIn("EMF URI", details.stdout)

    def test_attaching_midway_has_names_from_the_first_event(self) -> None:
        subject = self.subject(options=FOUR_WORKERS)
        before = subject.do("collect 10")
        self.start_session()
        totals = subject.do("collect 50") - before
        subject.end()
        trace = self.stop_session()
        self.assert_names_are_readable(trace)
        self.assert_matches(trace, totals)

    def test_snapshot_keeps_the_latest_events(self) -> None:
        self.lttng("create", "test", "--output", self.output, "--snapshot")
        self.lttng("enable-channel", "-u", "--subbuf-size=16k", "--num-subbuf=4", "small")
        self.lttng("enable-event", "-u", "--channel=small", "brigade:*")
        self.lttng("start")
        subject = self.subject(options="trace=on")
        for command in ("collect 1", "flood 20000", "collect 1"):
            subject.do(command)
        self.lttng("snapshot", "record")
        subject.end()
        trace = Trace(self.output)
        self.assertLess(trace.counts["span_begin"], 20000)
        self.assertEqual(trace.named("collection_end")[-1].numbers["number"], 2)
        self.assert_names_are_readable(trace)

    def test_cpu_time_tells_work_from_waiting(self) -> None:
        self.start_session()
        self.subject().end("enable\nflood 1000\nspell\n")
        events = self.stop_session().events
        used = [event.numbers["cpu_ns"] for event in events]
        self.assertEqual(used, sorted(used))
        spell_ns, error_ns = 20_000_000, 50_000
        self.assertGreaterEqual(used[-3] - used[-4], spell_ns - error_ns)
        off_cpu_ns = events[-1].time_ns - events[-2].time_ns - (used[-1] - used[-2])
        self.assertGreater(off_cpu_ns, spell_ns / 2)

    def check_fork(self, env: dict[str, str]) -> None:
        self.start_session()
        subject = self.subject(env=env)
        for command in ("enable", "rounds 2", "span before"):
            subject.do(command)
        subject.await_rest()
        subject.end("fork\nspan after\n")
        trace = self.stop_session()
        self.assertEqual(trace.spans(), ["before", "child", "after"])
        before, child, after = (event.numbers for event in trace.named("span_begin"))
        self.assertEqual((before["thread"], after["thread"]), (subject.process.pid,) * 2)
        self.assertNotEqual(child["thread"], subject.process.pid)
        self.assertEqual(child["source"], child["thread"] << 32)

    def test_parent_and_child_of_a_fork_are_recorded(self) -> None:
        self.check_fork({})

    def test_parent_and_child_both_collect_while_recorded(self) -> None:
        self.start_session()
        subject = self.subject(options=FOUR_WORKERS)
        subject.do("collect 2")
        subject.await_rest()
        subject.end("fork 3\ncollect 2\n")
        in_parent = [event.numbers["thread"] == subject.process.pid
                     for event in self.stop_session().named("collection_end")]
        self.assertEqual(in_parent, [True] * 2 + [False] * 3 + [True] * 2)

    def test_marking_that_falls_behind_is_the_cause_of_its_collection(self) -> None:
        self.start_session()
        subject = self.subject(options="trace=on,pause-goal=2ms,workers=1,heap-max=16M")
        subject.end("collect 1\nfall-behind\n")
        last = self.stop_session().named("collection_begin")[-1]
        self.assertEqual((last.texts["kind"], last.texts["cause"]),
                         ("concurrent", "marking fell behind"))

    def test_fork_works_under_lttngs_own_wrapper(self) -> None:
        if "BRIGADE_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text():
            self.skipTest("a sanitizer must be the first to wrap fork")
        self.check_fork({"LD_PRELOAD": "liblttng-ust-fork.so.1"})

    def test_forked_child_hears_of_a_later_session(self) -> None:
        subject = self.subject()
        subject.do("enable")
        subject.do("hand-over")
        self.start_session()
        subject.end("span later\n")
        [later] = self.stop_session().named("span_begin")
        self.assertNotEqual(later.numbers["thread"], subject.process.pid)


if __name__ == "__main__":
    unittest.main()
