"""Ramps, concurrent marking and a fork, as `brigade timeline` reads them from a real recording."""
import json
import re
import unittest
from collections import Counter

from tests.support.project import BRIGADE, BUILD, run
from tests.timeline.reading import ReadingTest

MIB = 1 << 20


class Pacing(ReadingTest):
    def test_a_recording_shows_ramps_slices_and_what_each_pause_was_for(self) -> None:
        subject = BUILD / "tests/timeline/subject_pacing"
        stats = json.loads(run(BRIGADE, "trace", "-o", self.output, subject).stdout)
        page = self.scratch / "page.html"
        heap = self.heap("--worst", "1000", "--html", page)

        self.assertGreater(stats["slices"], 0)
        self.assertEqual({row["name"]: row["count"] for row in heap["pacing"]},
                         {"ramp-up": 2, "ramp-down": 1, "concurrent marking": 3,
                          "marking slice": stats["slices"]})
        self.assertIn("background", [bucket["name"] for bucket in heap["buckets"]])

        purposes = Counter(pause.get("purpose") for pause in heap["worst"])
        self.assertEqual(purposes["the snapshot that begins concurrent marking"], 3)
        self.assertEqual(purposes["a fork"], 1)
        self.assertEqual(len(heap["worst"]), stats["pauses"] + 1)
        for pause in heap["worst"]:
            self.assertFalse(pause["incomplete"])
            self.assertNotEqual("purpose" in pause, bool(pause["collections"]))
            for collection in pause["collections"]:
                self.assertEqual(collection["kind"], "concurrent")
                self.assertGreater(collection["next_after_bytes"], 0)

        text = run(BRIGADE, "timeline", self.output, "--worst", "1000").stdout
        self.assertRegex(text, r"\nPacing .*\n  concurrent marking +3 ")
        self.assertRegex(text, r"pause \d+ at [\d.]+ s, a fork\n")

        data = json.loads(re.findall(r'id="data">(.*?)</script>', page.read_text(), re.DOTALL)[0])
        [details] = data["details"]
        boxes = [details["boxes"][at:at + 8] for at in range(0, len(details["boxes"]), 8)]
        ramps = [(details["names"][box[4]], box[6]) for box in boxes
                 if details["names"][box[4]].startswith("ramp")]
        self.assertCountEqual(ramps, [("ramp-up", 6 * MIB), ("ramp-up", MIB),
                                      ("ramp-down", 6 * MIB)])


if __name__ == "__main__":
    unittest.main()
