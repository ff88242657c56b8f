"""Follows docs/porting.md as a reader would, and then makes the mistakes that it warns of.

Each numbered step has a `c` block, the whole program, or a `diff` block that changes the last
step's. Its `console` blocks hold commands, each with all that it prints.
"""
import re
import unittest

from tests.support.installed import InstalledTest
from tests.support.project import SOURCE, run

GUIDE = (SOURCE / "docs/porting.md").read_text()
STEPS = re.findall(r"^## \d\. .*?(?=^## )", GUIDE, re.MULTILINE | re.DOTALL)


def blocks(step: str, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```$", step, re.MULTILINE | re.DOTALL)


def replace_once(program: str, old: str, new: str) -> str:
    assert program.count(old) == 1, f"the program has {program.count(old)} of:\n{old}"
    return program.replace(old, new)


def program_after(steps: int) -> str:
    program = blocks(STEPS[0], "c")[0]
    for step in STEPS[1:steps]:
        for hunk in blocks(step, "diff")[0].split("@@\n"):
            old, new = ("".join(line[1:] for line in hunk.splitlines(True) if line[0] != other)
                        for other in "+-")
            program = replace_once(program, old, new)
    return program


class Porting(InstalledTest):
    def build(self, program: str) -> None:
        (self.scratch / "port.c").write_text(program)
        self.compile(self.scratch / "port.c")

    def shell(self, command: str) -> str:
        return run("sh", "-c", f"ulimit -c 0; ({command}) 2>&1; true", cwd=self.scratch).stdout

    def test_each_step_prints_what_the_guide_shows(self) -> None:
        self.assertEqual(len(STEPS), 8)
        for number, step in enumerate(STEPS, 1):
            self.build(program_after(number))
            commands = re.findall(r"\$ (.*)\n([^$]*)", blocks(step, "console")[0])
            self.assertTrue(commands)
            for command, printed in commands:
                with self.subTest(step=number, command=command):
                    self.assertEqual(self.shell(command), printed)

    def test_the_debugging_options_find_the_usual_mistakes(self) -> None:
        for number, right, wrong, options, diagnosis in [
            (3, "&object->next", "(brg_slot *)&object->number", "", "which is outside the heap"),
            (3, "list = cell;", "list = (brg_ref)&cell->next;", "",
             "which is the middle of an object"),
            (4, "brg_visit(visitor, &list);", "", "move-everything=on,", "which is free memory"),
            (5, "brg_store(mutator, kept, &kept->next, list)", "kept->next = list", "",
             "stored in an old one without the write barrier"),
            (6, "&kept->weak, list, NULL", "&kept->weak, list, (brg_ref)85", "",
             "which is outside the heap"),
        ]:
            with self.subTest(step=number, mistake=wrong):
                self.assertIn(f'"{diagnosis}"', STEPS[number - 1])
                self.build(replace_once(program_after(number), right, wrong))
                self.assertIn(diagnosis, self.shell(
                    f"BRIGADE_OPTIONS={options}collect-every=1500,verify=on ./port"))


if __name__ == "__main__":
    unittest.main()
