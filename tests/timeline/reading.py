"""What the timeline's scripts share: recording tests/timeline/pauses.c, and reading the result."""
import json
from pathlib import Path
from typing import Any

from tests.support.project import BRIGADE, BUILD, run
from tests.support.tracing import TracingTest

PAUSES = BUILD / "tests/timeline/subject_pauses"
Json = dict[str, Any]


class ReadingTest(TracingTest):
    def record(self, *scenes: str) -> list[Json]:
        """Returns the subject's totals after each scene."""
        printed = run(BRIGADE, "trace", "-o", self.output, PAUSES, *scenes)
        return [json.loads(line) for line in printed.stdout.splitlines()]

    def summary(self, *flags: str | Path) -> Json:
        summary: Json = json.loads(run(BRIGADE, "timeline", self.output, "--json", *flags).stdout)
        return summary

    def heap(self, *flags: str | Path) -> Json:
        heap: Json
        [heap] = self.summary(*flags)["heaps"]
        return heap
