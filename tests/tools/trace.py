"""`brigade trace -- COMMAND`, with real LTTng."""
import os
import pty
import shutil
import signal
import unittest
from pathlib import Path

from tests.support.project import BRIGADE, BUILD, ScratchTest, run
from tests.support.tracing import (IS_ROOT, ONE_CPU, SUBJECT, Subject, Trace, TracingTest,
                                   frozen_child)


class Recording(TracingTest):
    def record(self, *arguments: str | Path) -> Subject:
        return self.subject(BRIGADE, "trace", "-o", self.output, *(arguments or ("--", SUBJECT)))

    def assert_no_daemon_is_left(self) -> None:
        self.assertFalse(self.daemon_pid_file.exists())

    def test_heap_is_recorded_with_no_option_and_no_daemon(self) -> None:
        self.output = self.scratch / "it's $new" / "é %s?a=b#c"
        subject = self.record()
        totals = subject.do("collect 50")
        self.assertIn("brigade timeline", subject.end())
        self.assert_matches(Trace(self.output), totals)
        self.assert_no_daemon_is_left()

    def test_scheduler_alone_is_recorded_for_an_ordinary_user(self) -> None:
        # Copies, because the build may lie where that user cannot go.
        provider = next(BUILD.glob("lib*/libbrigade-lttng.so"))
        for part in (BRIGADE, provider, SUBJECT):
            copy = self.scratch / part.relative_to(BUILD)
            copy.parent.mkdir(parents=True)
            shutil.copy(part, copy)
        as_user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * IS_ROOT
        self.scratch.chmod(0o777)
        subject = self.subject(*as_user, self.scratch / "bin/brigade", "trace", "-o", self.output,
                               self.scratch / SUBJECT.relative_to(BUILD))
        totals = subject.do("rounds 20")
        subject.end()
        self.assertEqual([folder.name for folder in self.output.glob("ust/uid/*")],
                         [str(os.getuid() or 65534)])
        trace = Trace(self.output)
        self.assert_matches(trace, totals)
        self.assert_helpers_wake_when_notified(trace)
        self.assertFalse((self.scratch / ".lttng/lttng-sessiond.pid").exists())

    def test_exit_status_is_passed_on_and_descendants_are_recorded(self) -> None:
        self.record("sh", "-c", 'echo span a | "$0"; echo span b | "$0"; exit 7',
                    SUBJECT).end(status=7)
        self.assertEqual(Trace(self.output).spans(), ["a", "b"])

    def test_crash_keeps_the_trace(self) -> None:
        subject = self.record("sh", "-c", 'ulimit -c 0; exec "$0"', SUBJECT)
        subject.end("span last words\nabort\n", status=-signal.SIGABRT)
        self.assertEqual(Trace(self.output).spans(), ["last words"])
        self.assert_no_daemon_is_left()

    def test_signal_reaches_the_command(self) -> None:
        subject = self.record("sh", "-c", 'trap "exit 9" TERM; echo ready=1; while :; do '
                                          "sleep 0.01; done")
        subject.do("")
        subject.process.terminate()
        subject.end(status=9)
        self.assert_no_daemon_is_left()

    def test_ctrl_c_at_a_terminal_cleans_up(self) -> None:
        pid, terminal = pty.fork()
        if pid == 0:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            os.execl(BRIGADE, BRIGADE, "trace", "-o", self.output, SUBJECT)
        with open(terminal, "r+b", buffering=0) as user:
            user.write(b"span typed\n")
            while b"packet_begin=" not in user.readline():
                pass
            user.write(b"\x03")
            status = os.waitpid(pid, 0)[1]
        self.assertEqual(os.waitstatus_to_exitcode(status), -signal.SIGINT)
        self.assertEqual(Trace(self.output).spans(), ["typed"])
        self.assert_no_daemon_is_left()

    def test_users_daemon_and_session_are_left_alone(self) -> None:
        self.start_daemon()
        self.lttng("create", "theirs", "--no-output")
        before = self.lttng("list"), self.lttng("status")
        subject = self.record()
        subject.do("span ours")
        self.subject().end("enable\nspan a stranger's\n")
        subject.end()
        self.assertEqual((self.lttng("list"), self.lttng("status")), before)
        self.assertEqual(Trace(self.output).spans(), ["ours"])

    def test_overlapping_recordings_stay_apart_and_the_last_stops_the_daemon(self) -> None:
        first = self.record()
        first.do("span first")
        first_output, self.output = self.output, self.scratch / "second"
        second = self.record()
        second.do("span second")
        first.end("span first\n")
        second.end("span second\n")
        self.assertEqual(Trace(first_output).spans(), ["first"] * 2)
        self.assertEqual(Trace(self.output).spans(), ["second"] * 2)
        self.assert_no_daemon_is_left()

    def test_lost_events_are_counted(self) -> None:
        subject = self.record("--buffer", " 1024 kiB", "taskset", "-c", str(ONE_CPU), SUBJECT)
        subject.do("span first")
        flood = 20000
        with frozen_child(int(self.daemon_pid_file.read_text()), "lttng-consumerd"):
            subject.do(f"flood {flood}")
        complaints = subject.end()
        trace = Trace(self.output)
        self.assertIn(f"lost {trace.lost} events", complaints)
        self.assertEqual(len(trace.events) + trace.lost, 2 * (flood + 1))

    def test_command_that_records_nothing_is_named_and_leaves_nothing(self) -> None:
        for command, status, complaint in (("true", 0, "true created no Brigade heap"),
                                           ("no such command", 127, "cannot run no such command"),
                                           ("/dev/null", 126, "Permission denied")):
            self.assertIn(complaint, self.record(command).end(status=status))
            self.assertFalse(self.output.exists())

    def test_missing_lttng_tools_are_named(self) -> None:
        done = run(BRIGADE, "trace", "-o", self.output, SUBJECT, status=125, env={"PATH": "/none"})
        self.assertIn("lttng-tools", done.stderr)


class Arguments(ScratchTest):
    def test_each_mistake_is_named(self) -> None:
        for arguments, complaint in (("", "either a command"),
                                     ("--usdt", "go together"),
                                     ("--pid 1 true", "go together"),
                                     ("--usdt --pid 1 true", "either a command"),
                                     ("--usdt --pid 12x", "'12x'"),
                                     ("--usdt --pid -1", "'-1'"),
                                     ("--buffer 2G true", "'2G'"),
                                     ("--buffer 0M true", "'0M'"),
                                     ("--output= true", "needs a directory")):
            done = run(BRIGADE, "trace", *arguments.split(), status=2, cwd=self.scratch)
            self.assertIn(complaint, done.stderr)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_earlier_recording_is_kept(self) -> None:
        earlier = self.scratch / "metadata"
        earlier.touch()
        for output, complaint in ((self.scratch, "not empty"), (earlier, "cannot record into")):
            self.assertIn(complaint, run(BRIGADE, "trace", "-o", output, "true", status=125).stderr)
        self.assertTrue(earlier.exists())


if __name__ == "__main__":
    unittest.main()
