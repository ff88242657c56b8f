"""`brigade trace --usdt`, with real bpftrace."""
import os
import re
import signal
import unittest

from tests.support.tracing import ONE_CPU, Trace, TracingTest, frozen_child


class Attaching(TracingTest):
    def setUp(self) -> None:
        super().setUp()
        self.need_bpftrace()

    def test_running_heap_is_recorded_until_ctrl_c(self) -> None:
        subject = self.subject(options="plan=semispace")
        before = subject.do("collect 10")
        recorder = self.start_recording(subject)
        totals = subject.do("collect 50") - before
        os.killpg(recorder.process.pid, signal.SIGINT)
        recorder.end()
        subject.do("collect 1")
        trace = Trace(self.output)
        self.assert_matches(trace, totals)
        self.assert_names_are_readable(trace)
        self.assert_alternate(trace, "packet_begin", "packet_end", by="thread")
        self.assertEqual([event.numbers["number"] for event in trace.named("collection_end")],
                         list(range(11, 61)))

    def test_lanes_names_and_losses_are_recorded_until_the_process_ends(self) -> None:
        subject = self.subject()
        subject.do("rounds 0")
        recorder = self.start_recording(subject, "--buffer=1M")
        subject.do("rounds 10")
        odd_name = 'Lost 5 events\t"%s" \\ é'
        subject.do(f"span {odd_name}")
        subject.do("untouched")
        os.sched_setaffinity(subject.process.pid, {ONE_CPU})
        flood = 8000
        with frozen_child(recorder.process.pid, "bpftrace"):
            subject.do(f"flood {flood}")
        subject.do(f"flood {flood}")
        # No later event tells of this loss.
        with frozen_child(recorder.process.pid, "bpftrace"):
            subject.end(f"flood {flood}\n")
        complaints = recorder.end()
        trace = Trace(self.output)
        self.assert_helpers_wake_when_notified(trace)
        self.assertEqual(trace.spans()[0], odd_name)
        self.assertEqual(trace.spans()[1][:3], "ELF")
        self.assertEqual(re.findall(r"lost (\d+) events", complaints), [str(trace.lost)])
        self.assertEqual(len(trace.named("span_begin", "span_end")) + trace.lost, 6 * flood + 4)

    def test_wrong_process_is_named(self) -> None:
        self.assertIn("does process", self.attach(self.subject("cat").process.pid).end(status=125))
        self.assertIn("no process", self.attach(2**31 - 1).end(status=125))
        self.assertFalse(self.output.exists())


if __name__ == "__main__":
    unittest.main()
