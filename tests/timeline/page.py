"""Makes pages from real recordings, for page.js to drive in Chromium."""
import unittest

from tests.support.project import BRIGADE, SOURCE, run
from tests.timeline.reading import PAUSES, ReadingTest

SCENES = {
    "team": ["rest", "late_mutator", "rest", "team", "rest"],
    "hostile": ["hostile", "new_heap", "3x0"],
    "large": ["1x150000", "4000x20"],
}


class Page(ReadingTest):
    def test_in_a_browser(self) -> None:
        for name, scenes in SCENES.items():
            output = self.scratch / ("<b>&amp;\"" if name == "hostile" else name)
            run(BRIGADE, "trace", "--buffer=64M", "-o", output, PAUSES, *scenes)
            summary = run(BRIGADE, "timeline", output, "--json", "--worst=100", "--html",
                          self.scratch / f"{name}.html")
            (self.scratch / f"{name}.json").write_text(summary.stdout)
        print(run("node", SOURCE / "tests/timeline/page.js", self.scratch).stdout)


if __name__ == "__main__":
    unittest.main()
