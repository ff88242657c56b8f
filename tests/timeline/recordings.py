"""`brigade timeline` on recordings that a real lttng-sessiond and real bpftrace made."""
import json
import os
import pty
import signal
import subprocess
import unittest
from collections import Counter, defaultdict

from tests.support.project import BRIGADE, run
from tests.support.tracing import Trace
from tests.timeline.reading import PAUSES, Json, ReadingTest


def ns(microseconds: float) -> int:
    return round(microseconds * 1000)


class Lanes(ReadingTest):
    def assert_counts_match(self, heap: Json, totals: Json) -> None:
        self.assertEqual({
            "process": heap["process"],
            "pauses": heap["pauses"]["count"],
            "collections": heap["event_counts"]["collection_end"],
            "packets": sum(kind["count"] for kind in heap["packets"]),
            "steals": heap["event_counts"]["steal"],
            "wakeups": heap["wakeups"]["count"],
            "futile": heap["wakeups"]["futile"],
        }, totals)

    def assert_lanes_match_the_events(self) -> None:
        """Holds the export, which has every span, to what babeltrace2 prints."""
        self.summary("--perfetto", self.scratch / "lanes.json")
        exported = json.loads((self.scratch / "lanes.json").read_text())["traceEvents"]
        trace = Trace(self.output)
        origin = trace.events[0].time_ns
        moments = {name: {(event.numbers["thread"], event.time_ns - origin)
                          for event in trace.named(name)} for name in ("park", "unpark", "notify")}
        last = trace.events[-1].time_ns - origin

        lanes = defaultdict(list)
        for event in exported:
            if event.get("cat") in ("packet", "parked"):
                begin = ns(event["ts"])
                lanes[event["tid"]].append((begin, begin + ns(event["dur"]), event["cat"]))
        parked = [(thread, begin, end) for thread, spans in lanes.items()
                  for begin, end, kind in spans if kind == "parked"]
        self.assertEqual({(thread, begin) for thread, begin, _ in parked if begin > 0},
                         {moment for moment in moments["park"] if moment[1] > 0})
        self.assertEqual({(thread, end) for thread, _, end in parked if end < last},
                         {moment for moment in moments["unpark"] if moment[1] < last})
        for spans in lanes.values():
            spans.sort()
            self.assertTrue(all(a[1] <= b[0] for a, b in zip(spans, spans[1:])), spans)

        tails = {event["id"]: event for event in exported if event["ph"] == "s"}
        heads = [event for event in exported if event["ph"] == "f"]
        targets = {(event.numbers["thread"], event.time_ns - origin): event.numbers["target"]
                   for event in trace.named("notify")}
        self.assertGreater(len(heads), 10)
        for head in heads:
            tail = tails[head["id"]]
            self.assertEqual(targets[tail["tid"], ns(tail["ts"])], head["tid"])
            if head["ts"] != tail["ts"]:  # equal if the thread was awake before the notify
                self.assertIn((head["tid"], ns(head["ts"])), moments["unpark"])

    def test_from_lttng(self) -> None:
        totals = self.record("rest", "team", "rest")[-1]
        heap = self.heap()
        self.assert_counts_match(heap, totals)
        self.assertEqual(Counter(thread["role"] for thread in heap["threads"])["mutator"], 1)
        self.assertIn("brigade-1", [thread["name"] for thread in heap["threads"]])
        self.assert_lanes_match_the_events()

    def test_from_bpftrace(self) -> None:
        self.need_bpftrace()
        subject = self.subject(PAUSES, "rest", "wait", "team", "rest", "wait")
        assert subject.process.stdin and subject.process.stdout
        subject.process.stdout.readline()
        recorder = self.start_recording(subject)
        printed = subject.process.communicate("\n\n")[0]
        recorder.end()
        self.assert_counts_match(self.heap(), json.loads(printed.splitlines()[-1]))
        self.assert_lanes_match_the_events()


class Diagnoses(ReadingTest):
    def test_each_planted_cause_is_named(self) -> None:
        sentences = {
            "late_mutator": "A late mutator: “dawdler.*” took",
            "long_packet": "One long packet: “sweep the symbol table” in bucket “vm tables”",
            "serial_stretch": "A serial stretch: .* in bucket “vm tables”",
            "descheduled_worker": "A descheduled worker: .* the packet “unlucky”",
        }
        totals = self.record(*sentences)
        heap = self.heap("--worst=100000")
        pauses = {pause["number"]: pause for pause in heap["worst"]}
        text = run(BRIGADE, "timeline", self.output, "--worst=100000").stdout
        for (cause, sentence), after in zip(sentences.items(), totals, strict=True):
            pause = pauses[after["pauses"]]
            self.assertEqual(pause["waited_for"], cause, pause)
            self.assertRegex(pause["diagnosis"], sentence)
            self.assertIn(pause["diagnosis"], text)
        self.assertIn("Slowest to stop: dawdler", text)

    def test_crash_is_placed_in_its_packet(self) -> None:
        run("sh", "-c", '"$@"; test $? = 137', "sh",
            BRIGADE, "trace", "-o", self.output, PAUSES, "long_packet", "crash")
        pause = self.heap()["worst"][0]
        self.assertTrue(pause["unfinished"])
        self.assertRegex(pause["diagnosis"], "ends inside this pause.* the packet “crash”")


class Recordings(ReadingTest):
    def test_processes_and_heaps_are_told_apart(self) -> None:
        run(BRIGADE, "trace", "-o", self.output, "sh", "-c", '"$0" 3x0 new_heap 5x0; "$0" 7x0',
            PAUSES)
        heaps = self.summary()["heaps"]
        self.assertEqual([(heap["heap"], heap["pauses"]["count"]) for heap in heaps],
                         [(1, 3), (2, 5), (1, 7)])
        self.assertTrue(heaps[0]["process"] == heaps[1]["process"] != heaps[2]["process"])

    def test_the_export_has_the_vms_spans_once_however_many_heaps_share_them(self) -> None:
        self.record("hostile", "new_heap", "1x0", "new_heap", "1x0")
        heaps = self.summary("--perfetto", self.scratch / "lanes.json")["heaps"]
        self.assertEqual([heap["spans"][0]["count"] for heap in heaps], [1, 1, 1])
        exported = json.loads((self.scratch / "lanes.json").read_text())["traceEvents"]
        self.assertEqual([event["ph"] for event in exported if event.get("cat") == "vm"],
                         ["b", "e"])
        named = {(event["pid"], event["tid"]) for event in exported
                 if event["name"] == "thread_name"}
        self.assertEqual({(event["pid"], event["tid"]) for event in exported[1:]}, named)

    def test_names_stay_text(self) -> None:
        self.record("hostile")
        name = "packet</script><img src=x onerror=alert(1)>\"'&amp;\\\n\x1b[31m%s\ufffd é"
        heap = self.heap("--perfetto", self.scratch / "lanes.json")
        self.assertIn(name, [kind["name"] for kind in heap["packets"]])
        self.assertEqual([span["name"] for span in heap["spans"]], [name.replace("packet", "span")])
        exported = json.loads((self.scratch / "lanes.json").read_text())["traceEvents"]
        self.assertIn(name, [event["name"] for event in exported])
        text = run(BRIGADE, "timeline", self.output).stdout
        self.assertIn(name.replace("\n\x1b", r"\u000a\u001b"), text)
        self.assertNotIn("\x1b", text)

    def test_from_and_to_choose_a_part(self) -> None:
        self.record("9x0")
        starts = sorted(pause["at_ns"] for pause in self.heap("--worst=9")["worst"])
        part = self.heap(f"--from= {starts[2] / 1e6:.7f} MS", f"--to={starts[5] - 1}ns")
        self.assertEqual(sorted(pause["at_ns"] for pause in part["worst"]), starts[2:5])

    def start_small_session(self, *flags: str) -> None:
        self.start_daemon()
        self.lttng("create", "test", "--output", self.output, *flags)
        self.lttng("enable-channel", "-u", "small", "--subbuf-size=64k", "--num-subbuf=2")
        self.lttng("enable-event", "-u", "brigade:*", "--channel=small")
        self.lttng("start")

    def test_lost_events_are_counted_as_babeltrace_counts_them(self) -> None:
        self.start_small_session()
        daemon = self.daemon_pid_file.read_text().strip()
        consumers = list(map(int, run("pgrep", "--parent", daemon, "consumerd").stdout.split()))
        subject = self.subject(PAUSES, "rest", "wait", f"{100 * (os.cpu_count() or 1)}x50", "wait",
                               options="trace=on")
        assert subject.process.stdin and subject.process.stdout
        subject.process.stdout.readline()
        for pid in consumers:
            os.kill(pid, signal.SIGSTOP)
        try:
            print(file=subject.process.stdin, flush=True)
            subject.process.stdout.readline()
            subject.process.stdout.readline()
        finally:
            for pid in consumers:
                os.kill(pid, signal.SIGCONT)
        subject.end("\n")
        lost = self.stop_session().lost
        self.assertGreater(lost, 0)
        self.assertEqual(self.summary()["lost"]["events"], lost)
        self.assertIn(f"at least {lost:,} events", run(BRIGADE, "timeline", self.output).stdout)

    def test_snapshots_that_overlap_are_read_once(self) -> None:
        self.start_small_session("--snapshot")
        for _ in range(2):
            run(PAUSES, "5x0", env={"BRIGADE_OPTIONS": "trace=on"})
            self.lttng("snapshot", "record")
        self.assertEqual([heap["pauses"]["count"] for heap in self.summary()["heaps"]], [5, 5])

    def test_snapshot_says_where_one_cpu_is_missing(self) -> None:
        cpus = sorted(os.sched_getaffinity(0))
        if len(cpus) < 2:
            self.skipTest("needs two CPUs")
        self.start_small_session("--snapshot")
        for cpu, scene in zip(cpus, ("1x0", "500x0")):
            run("taskset", "-c", str(cpu), PAUSES, scene, env={"BRIGADE_OPTIONS": "trace=on"})
        self.lttng("snapshot", "record")
        self.assertIn("snapshot", self.summary()["lost"]["warning"])

    def test_progress_shows_on_a_terminal_only(self) -> None:
        self.record("5x0")
        self.assertEqual(run(BRIGADE, "timeline", self.output).stderr, "")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        subprocess.run([BRIGADE, "timeline", self.output], stdout=subprocess.DEVNULL,
                       stderr=terminal, check=True)
        self.assertRegex(os.read(screen, 1000).decode(), r"Reading: \d+% of the trace")


if __name__ == "__main__":
    unittest.main()
