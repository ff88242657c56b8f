"""What `brigade timeline` says of input that it cannot use, and what it passes over."""
import os
import unittest
from pathlib import Path

from tests.support.project import BRIGADE, run
from tests.timeline.reading import ReadingTest


class Refusals(ReadingTest):
    def assert_refused(self, words: str, *arguments: str | Path, status: int = 1) -> None:
        done = run(BRIGADE, "timeline", *(arguments or [self.output]), status=status)
        self.assertRegex(done.stderr, words)
        self.assertEqual(done.stdout, "")
        self.assertLessEqual(len(done.stderr.splitlines()), 3, done.stderr)

    def record_metadata(self) -> Path:
        """Records, and rewrites the metadata as plain text, which can be edited."""
        self.record("3x2")
        metadata = next(self.output.rglob("metadata"))
        metadata.write_text(run("babeltrace2", "-o", "ctf-metadata", metadata.parent).stdout)
        return metadata

    def test_what_is_not_a_recording(self) -> None:
        self.assert_refused("no such directory")
        self.output.mkdir()
        self.assert_refused("holds no trace.*brigade trace")
        (self.output / "metadata").write_text("a shopping list\n")
        self.assert_refused("it is a file", self.output / "metadata")
        self.assert_refused("not CTF")

    def test_empty_trace(self) -> None:
        self.record()
        self.assert_refused("empty.*did not collect")

    def test_cut_off_files(self) -> None:
        self.record("3x2")
        stream = max((path for path in self.output.rglob("*_[0-9]") if path.is_file()),
                     key=lambda path: len(path.read_bytes().rstrip(b"\0")))
        for file in (stream, stream.parent / "metadata"):
            os.truncate(file, 300)
            self.assert_refused("cut off")

    def test_foreign_trace(self) -> None:
        metadata = self.record_metadata()
        metadata.write_text(metadata.read_text().replace('name = "brigade:', 'name = "other:'))
        self.assert_refused("not Brigade's.*other:")

    def test_later_format(self) -> None:
        metadata = self.record_metadata()
        metadata.write_text(metadata.read_text().replace("brigade:format:", "brigade:format:9"))
        self.assert_refused("its format is brigade:format:9")

    def test_unknown_events_and_fields_are_ignored(self) -> None:
        metadata = self.record_metadata()
        metadata.write_text(metadata.read_text().replace("brigade:pacing", "brigade:novelty")
                            .replace("_live_bytes;", "_novel_bytes;"))
        heap = self.heap()
        self.assertEqual((heap["pauses"]["count"], heap["event_counts"]["pacing"]), (3, 0))

    def test_bad_arguments(self) -> None:
        self.record("1x0")
        self.assert_refused("name the directory", "--json", status=2)
        for flag in ("--from=soon", "--to=-1", "--to=nan", "--to=3 parsecs", "--worst=-2"):
            self.assert_refused(": '".join(flag.split("=")), self.output, flag, status=2)
        self.assert_refused("before --to", self.output, "--from=2", "--to=1", status=2)
        self.assert_refused("no event lies between", self.output, "--from=9999")
        self.assert_refused("no event lies between", self.output, "--from=1.5 min")
        for flag in ("--html", "--perfetto"):
            self.assert_refused("nowhere/x: No such", self.output, flag, self.scratch / "nowhere/x")
            self.assert_refused("/dev/full: No space", self.output, flag, "/dev/full")


if __name__ == "__main__":
    unittest.main()
