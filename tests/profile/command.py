"""`brigade profile`, on real profiles and on a stored one of each version."""
import json
import shutil
import unittest
from pathlib import Path

from tests.support.project import BRIGADE, BUILD, SOURCE, ScratchTest, run

HERE = SOURCE / "tests/profile"
SUBJECT = BUILD / "tests/profile/subject_profile"
STORED = HERE / "version-1.json"  # never change it: users have files like it
HOSTILE = "</script><img src=x onerror=alert(1)>,\\u001b[2J\\u000a"


def folded(profile: Path, *options: str) -> list[str]:
    return run(BRIGADE, "profile", profile, "--folded", *options).stdout.splitlines()


def line_of(name: str) -> int:
    lines = (HERE / "subject.c").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if f"line: {name}" in line)


class Native(ScratchTest):
    def record(self, program: Path = SUBJECT, options: str = "") -> Path:
        run(program, cwd=self.scratch,
            env={"BRIGADE_OPTIONS": f"profile=on,profile-exact=on,{options}"})
        return self.scratch / "brigade-profile.json"

    def test_frames_have_their_lines_also_where_inlined(self) -> None:
        held, off_heap = folded(self.record())
        self.assertRegex(held, rf";main \(subject.c:\d+\);load \(subject.c:{line_of('load')}\)"
                               rf";push \(subject.c:{line_of('push')}\) 65536$")
        self.assertRegex(off_heap, r";main \(subject.c:\d+\);\[off-heap\] 32768$")

    def test_the_summary_names_who_held_and_who_allocated(self) -> None:
        text = " ".join(run(BRIGADE, "profile", self.record(), "--top=1").stdout.split())
        self.assertIn("subject_profile, on exit", text)
        self.assertIn("96 KiB Held at the peak", text)
        self.assertRegex(text, r"Held at the peak 64 KiB 67% push .* 32 KiB 33% 1 more "
                               r"Allocated 512 KiB 84% litter")

    def test_without_a_full_collection_the_high_water_mark_stands_in(self) -> None:
        done = run(BRIGADE, "profile", self.record(options="plan=nogc"))
        self.assertIn("No full collection", done.stderr)
        self.assertNotIn("Held at the peak", done.stdout)
        self.assertRegex(done.stdout, r"garbage included\n +512 KiB +84% +litter")

    def test_a_rebuilt_program_lends_no_names_but_a_named_copy_keeps_them(self) -> None:
        program = Path(shutil.copy(SUBJECT, self.scratch))
        profile, named = self.record(program), self.scratch / "named.json"
        before = folded(profile)
        named.write_text(run(BRIGADE, "profile", profile, "--json").stdout)
        shutil.copy(BRIGADE, program)
        done = run(BRIGADE, "profile", profile, "--folded")
        self.assertIn("subject_profile has been rebuilt", done.stderr)
        self.assertRegex(done.stdout, r";0x[0-9a-f]+ \(subject_profile\) 65536\n")
        self.assertEqual(folded(named), before)


class Stored(ScratchTest):
    def changed(self, text: str) -> Path:
        path = self.scratch / "changed.json"
        path.write_text(text)
        return path

    def test_version_1_opens(self) -> None:
        self.assertEqual(folded(STORED), ["main (main.src:3);parse (parser.src:12) 6144",
                                          "start (program);0x1234 (program);[off-heap] 2048"])
        self.assertEqual(folded(STORED, "--by", " High_Water")[0], f"[more frames];{HOSTILE} 8192")
        self.assertNotIn("\x1b", run(BRIGADE, "profile", STORED).stdout)

    def test_an_editor_or_a_later_release_may_have_added_to_it(self) -> None:
        text = STORED.read_text().replace("\n", "\r\n").replace('"now"', '"new":[],"now"')
        self.assertEqual(folded(self.changed(f"\ufeff{text}")), folded(STORED))

    def test_what_is_wrong_is_named(self) -> None:
        text = STORED.read_text()
        for wrong, reason in [
            (text[:300], "not a whole Brigade profile"),
            ("", "not a whole Brigade profile"),
            (json.dumps([1]), "not a Brigade profile"),
            (text.replace('"version":1', '"version":2'), "needs a later release"),
            (text.replace("[3,4]", "[3,5]"), "site 4"),
            (text.replace('"peak":4096', '"peak":-1'), "site 2"),
            (text.replace('"line":12', '"line":"12"'), "its frames"),
        ]:
            self.assertIn(reason, run(BRIGADE, "profile", self.changed(wrong), status=1).stderr)
        self.assertIn("absent", run(BRIGADE, "profile", self.scratch / "absent", status=1).stderr)
        for option in ("--by=size", "--top=0", "--depth=x"):
            self.assertIn(option.split("=")[0],
                          run(BRIGADE, "profile", STORED, option, status=2).stderr)

    def test_the_page_in_a_browser(self) -> None:
        page = self.scratch / "page.html"
        run(BRIGADE, "profile", STORED, "--html", page)
        print(run("node", HERE / "page.js", page).stdout)


if __name__ == "__main__":
    unittest.main()
