"""Builds the manual's examples against an install, and runs them.

A `c` block that defines main is a complete example, and must exit with 0. If the next block is
marked `output`, the example must print just that.
"""
import re
import textwrap
import unittest
from pathlib import Path
from typing import NamedTuple

from tests.support.installed import InstalledTest
from tests.support.project import SOURCE, run


class Example(NamedTuple):
    line: int
    code: str
    output: str | None


def examples(page: Path) -> list[Example]:
    text = page.read_text()
    found = []
    blocks = list(re.finditer(r"^ *```(\w*)\n(.*?)^ *```$", text, re.MULTILINE | re.DOTALL))
    for block, after in zip(blocks, [*blocks[1:], None]):
        if block[1] == "c" and re.search(r"\bint main\(", block[2]):
            output = textwrap.dedent(after[2]) if after and after[1] == "output" else None
            found.append(Example(text.count("\n", 0, block.start(2)) + 1, block[2], output))
    return found


class Examples(InstalledTest):
    def check(self, page: Path, example: Example) -> None:
        source = self.scratch / "example.c"
        source.write_text(f'#line {example.line} "{page.name}"\n{example.code}')
        printed = run(self.compile(source), cwd=self.scratch).stdout
        if example.output is not None:
            self.assertEqual(printed, example.output)

    def test_readme_shows_the_minimal_binding(self) -> None:
        minimal = (SOURCE / "bindings/minimal/minimal.c").read_text()
        self.assertIn(minimal, [example.code for example in examples(SOURCE / "README.md")])
        self.assertLess(minimal.count("\n"), 100)

    def test_every_complete_example_runs(self) -> None:
        for page in [SOURCE / "README.md", *sorted((SOURCE / "docs").rglob("*.md"))]:
            for example in examples(page):
                with self.subTest(f"{page.name}:{example.line}"):
                    self.check(page, example)

    def test_a_wrong_example_is_caught(self) -> None:
        page = self.scratch / "page.md"
        page.write_text("```c\nint main(void) { return missing; }\n```\n"
                        "```c\nint main(void) { return 1; }\n```\n"
                        "```c\na_fragment();\n```\n"
                        "```c\nint main(void) { return 0; }\n```\n```output\nhello\n```\n")
        self.assertEqual([example.line for example in examples(page)], [2, 5, 11])
        for example in examples(page):
            self.assertRaises(AssertionError, self.check, page, example)


if __name__ == "__main__":
    unittest.main()
