"""The list in probes/events.h, against the built libraries and the manual."""
import re
import unittest
from typing import NamedTuple

from tests.support.project import BUILD, CC, SOURCE, ScratchTest, run

MANUAL = (SOURCE / "docs/tracing.md").read_text()


class EventType(NamedTuple):
    name: str
    meaning: str
    fields: list[str]


class Events(ScratchTest):
    def expand(self, macros: str) -> str:
        source = self.scratch / "list.c"
        source.write_text('#include "probes/events.h"\n'
                          "#define EVENT(name, meaning, fields) <name|meaning|fields>\n"
                          "#define NUMBER(field) field\n"
                          f"#define TEXT(field) #field\n{macros}\n")
        return run(CC, "-E", "-P", "-I", SOURCE, source).stdout

    def event_types(self) -> list[EventType]:
        listed = re.findall(r'<(\w+)\|"(.*?)"\|(.*?)>',
                            self.expand("BRG_EVENTS(EVENT, NUMBER, TEXT)"))
        self.assertLessEqual({"notify", "park", "unpark"}, {name for name, _, _ in listed})
        return [EventType(name, meaning, fields.split()) for name, meaning, fields in listed]

    def test_both_libraries_have_one_usdt_probe_for_each_event(self) -> None:
        expected = sorted((event.name, 1 + len(event.fields)) for event in self.event_types())
        for library in ("libbrigade.so", "libbrigade.a"):
            notes = run("readelf", "--notes", next(BUILD.glob(f"lib*/{library}"))).stdout
            probes = re.findall(r"Provider: brigade\s+Name: (\w+)\s.*\s+Arguments: (.*)", notes)
            self.assertEqual(sorted((name, words.count("@")) for name, words in probes), expected)

    def test_each_usdt_probe_has_its_own_semaphore(self) -> None:
        notes = run("readelf", "--notes", next(BUILD.glob("lib*/libbrigade.so"))).stdout
        semaphores = {int(address, 16) for address in re.findall(r"Semaphore: (\w+)", notes)}
        self.assertEqual(len(semaphores - {0}), len(self.event_types()))

    def test_manual_lists_every_event(self) -> None:
        table = "| Event | Fields | Meaning |\n|---|---|---|\n" + "".join(
            f"| `{event.name}` | {', '.join(f'`{field}`' for field in event.fields)} "
            f"| {event.meaning} |\n" for event in self.event_types())
        self.assertTrue(f"\n\n{table}\n" in MANUAL,
                        f"the table in docs/tracing.md should be:\n{table}")

    def test_manual_lists_the_common_fields(self) -> None:
        section = MANUAL.partition("### Fields of every event")[2].partition("\n#")[0]
        self.assertEqual(re.findall(r"^\| `(\S+)` \|", section, re.MULTILINE),
                         self.expand("BRG_COMMON_FIELDS(NUMBER, TEXT)").split())

    def test_manual_states_the_format(self) -> None:
        uri = "".join(re.findall(r'"(.*?)"', self.expand("BRG_TRACE_FORMAT")))
        self.assertIn(f'"{uri}"', MANUAL)
        self.assertIn(f"**format {uri.rpartition(':')[2]}**", MANUAL)


if __name__ == "__main__":
    unittest.main()
