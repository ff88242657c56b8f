"""What the tests of tracing share: LTTng daemons of their own, a program to record, a reader."""
import ctypes
import os
import re
import signal
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from tests.support.project import BRIGADE, BUILD, ScratchTest, run

SUBJECT = BUILD / "tests/probes/tracing_subject"
ROOT_DAEMON = Path("/var/run/lttng")
TRACEFS = Path("/sys/kernel/tracing")
IS_ROOT = os.geteuid() == 0
ONE_CPU = min(os.sched_getaffinity(0))


def take_own_mounts() -> bool:
    """Root's daemon ignores LTTNG_HOME, so only a mount namespace can make it private."""
    clone_newns = 0x20000
    if not IS_ROOT or ctypes.CDLL(None).unshare(clone_newns) != 0:
        return False
    run("mount", "--make-rprivate", "/")
    ROOT_DAEMON.mkdir(exist_ok=True)
    for folder in (ROOT_DAEMON, Path("/dev/shm")):
        run("mount", "-t", "tmpfs", "tmpfs", folder)
    return True


HAS_OWN_MOUNTS = take_own_mounts()


def wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited for a minute"
        time.sleep(0.01)


def has_ended(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except OSError:
        return True


@contextmanager
def frozen_child(parent: int, name: str) -> Iterator[None]:
    """Holds up the process that drains the ring buffers, so that they overflow."""
    child = int(run("pgrep", "--parent", str(parent), name).stdout)
    os.kill(child, signal.SIGSTOP)
    try:
        # The signal stops its threads only as each next runs.
        while set(run("ps", "-L", "-o", "state=", "-p", str(child)).stdout.split()) != {"T"}:
            os.sched_yield()
        yield
    finally:
        os.kill(child, signal.SIGCONT)


class Event(NamedTuple):
    name: str
    time_ns: int
    numbers: dict[str, int]
    texts: dict[str, str]


class Trace:
    """A recording, as babeltrace2 prints it."""

    def __init__(self, folder: Path) -> None:
        printed = run("babeltrace2", "--clock-cycles", folder)
        self.lost = sum(map(int, re.findall(r"discarded (\d+) event", printed.stderr)))
        self.events = [
            Event(name, int(cycles),
                  {key: int(value) for key, value in re.findall(r"(\w+) = (\d+)", fields)},
                  {key: value.encode().decode("unicode_escape").encode("latin-1").decode()
                   for key, value in re.findall(r'(\w+) = "((?:[^"\\]|\\.)*)"', fields)})
            for cycles, name, fields in re.findall(r"^\[(\d+)\].*? brigade:(\w+): (.*)$",
                                                   printed.stdout, re.MULTILINE)]
        self.counts = Counter(event.name for event in self.events)

    def named(self, *names: str) -> list[Event]:
        return [event for event in self.events if event.name in names]

    def spans(self) -> list[str]:
        return [event.texts["name"] for event in self.named("span_begin")]


class Subject:
    """The program in tests/probes/subject, or a command that runs it."""

    def __init__(self, *command: str | Path, options: str = "",
                 env: dict[str, str] | None = None) -> None:
        self.process = subprocess.Popen(
            command or [SUBJECT], text=True, start_new_session=True,
            env={**os.environ, "BRIGADE_OPTIONS": options, **(env or {})},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def do(self, command: str) -> Counter[str]:
        """Returns the totals that the subject answers with."""
        assert self.process.stdin and self.process.stdout
        print(command, file=self.process.stdin, flush=True)
        answer = re.findall(r"(\w+)=(\d+)", self.process.stdout.readline())
        assert answer, f"the subject ended: {self.process.communicate()[1]}"
        return Counter({name: int(count) for name, count in answer})

    def await_rest(self) -> None:
        """Call before a fork. A thread that is starting may hold a lock of AddressSanitizer's, for
        which LTTng would then wait in the child until it gives up."""
        tasks = Path(f"/proc/{self.process.pid}/task")
        wait_until(lambda: all("State:\tS" in (task / "status").read_text()
                               for task in tasks.iterdir()))

    def end(self, last_command: str = "", status: int = 0) -> str:
        """Returns what it wrote to standard error."""
        complaints = self.process.communicate(last_command)[1]
        assert self.process.returncode == status, f"{self.process.returncode}: {complaints}"
        return complaints

    def abandon(self) -> None:
        if self.process.poll() is None:
            self.process.terminate()
            self.process.communicate()


class TracingTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        os.environ["LTTNG_HOME"] = str(self.scratch)
        self.output = self.scratch / "recording"
        self.daemon_pid_file = (ROOT_DAEMON if IS_ROOT else self.scratch / ".lttng") \
            / "lttng-sessiond.pid"
        if IS_ROOT and not HAS_OWN_MOUNTS:
            self.skipTest("root can have a private LTTng daemon only in a mount namespace")

    def subject(self, *command: str | Path, options: str = "",
                env: dict[str, str] | None = None) -> Subject:
        subject = Subject(*command, options=options, env=env)
        self.addCleanup(subject.abandon)
        return subject

    def start_daemon(self) -> None:
        run("lttng-sessiond", "--daemonize", "--no-kernel")
        pid = int(self.daemon_pid_file.read_text())
        self.addCleanup(wait_until, lambda: has_ended(pid))
        self.addCleanup(os.kill, pid, signal.SIGTERM)

    def need_no_system_daemon(self) -> None:
        if any(ROOT_DAEMON.glob("lttng-ust-sock-*")):
            self.skipTest("the system runs an LTTng daemon")

    def need_bpftrace(self) -> None:
        if not HAS_OWN_MOUNTS:
            self.skipTest("bpftrace needs root")
        if not os.path.ismount(TRACEFS):
            subprocess.run(["mount", "-t", "tracefs", "tracefs", TRACEFS], check=False)
        if not (TRACEFS / "uprobe_events").exists():
            self.skipTest("bpftrace needs tracefs, and a kernel with uprobes")

    def attach(self, pid: int, *flags: str) -> Subject:
        return self.subject(BRIGADE, "trace", "-o", self.output, "--usdt", f"--pid={pid}", *flags)

    def start_recording(self, subject: Subject, *flags: str) -> Subject:
        recorder = self.attach(subject.process.pid, *flags)
        assert recorder.process.stderr
        said = ""
        while "recording process" not in said:
            line = recorder.process.stderr.readline()
            self.assertTrue(line, said)
            said += line
        return recorder

    def lttng(self, *arguments: str | Path) -> str:
        # A member of the group `tracing` would otherwise reach the system's daemon.
        return run("lttng", "--no-sessiond", "--group=root", *arguments).stdout

    def start_session(self, *flags: str) -> None:
        self.lttng("create", "test", "--output", self.output, *flags)
        self.lttng("enable-event", "-u", "brigade:*")
        self.lttng("start")

    def stop_session(self) -> Trace:
        self.lttng("stop")
        return Trace(self.output)

    def assert_matches(self, trace: Trace, totals: Counter[str]) -> None:
        """The trace holds just the events that the statistics account for."""
        counts = trace.counts.copy()
        counts["wakeups"] = sum(event.texts["reason"] == "work" for event in trace.named("notify"))
        counts["paused_ns"] = sum(event.numbers["pause_ns"] for event in trace.named("resume"))
        self.assertGreater(totals["packet_begin"], 0)
        self.assertEqual({name: counts[name] for name in totals}, dict(totals))
        self.assertEqual(trace.lost, 0)

    def assert_alternate(self, trace: Trace, begin: str, end: str, *, by: str) -> None:
        """Events that have the same field `by` take turns."""
        latest: dict[int | str, str] = {}
        for event in trace.named(begin, end):
            key = event.texts.get(by) or event.numbers[by]
            self.assertNotEqual(latest.get(key), event.name, event)
            latest[key] = event.name
        self.assertTrue(latest)

    def assert_names_are_readable(self, trace: Trace) -> None:
        self.assertTrue(trace.events)
        for event in trace.events:
            self.assertRegex(event.texts["thread_name"], r"^(subject|bystander|brigade-\d)$")
            for text in event.texts.values():
                self.assertRegex(text, r"^\w[\w -]*$")

    def assert_helpers_wake_when_notified(self, trace: Trace) -> None:
        """A helper parks and unparks in turn, once for each time that it is notified."""
        self.assert_alternate(trace, "unpark", "park", by="thread")
        notified: Counter[int] = Counter()
        woken: Counter[int] = Counter()
        for event in trace.named("notify", "unpark"):
            if event.name == "notify":
                self.assertNotEqual(event.numbers["target"], event.numbers["thread"])
                notified[event.numbers["target"]] += 1
            elif event.texts["role"] == "helper":
                woken[event.numbers["thread"]] += 1
        self.assertTrue(woken)
        for thread, count in woken.items():
            # Its first call may come before it has an id, and its last may be unanswered.
            self.assertIn(count - notified[thread], (-1, 0, 1))
