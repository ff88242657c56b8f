"""docs/api.md has a row for every public call, and agrees with the headers."""
import re
import unittest

from tests.support.project import SOURCE

HEADERS = {header.name: header.read_text() for header in SOURCE.glob("*/include/brigade/*.h")}


def declarations() -> dict[str, str]:
    """Each exported or inline name, with the comment just above it."""
    found = {}
    for header, text in HEADERS.items():
        text = re.sub(r"__attribute__\(\(.*?\)\)+", "", text)
        linkage = "BRG_API" if header == "marking.h" else "(?:BRG_API|BRG_INLINE)"
        pattern = rf"^(/\*(?:(?!\*/).)*\*/\n)?{linkage}\s[^;(]*?(\w+)(?:\[\w*\])*[(;]"
        for comment, name in re.findall(pattern, text, re.MULTILINE | re.DOTALL):
            found[name] = comment
    return found


def rows() -> dict[str, str]:
    """Each name in a table's first column, with its answer to "May collect"."""
    text = (SOURCE / "docs/api.md").read_text()
    table = re.findall(r"^\| (`brg_.*?) \| \w.*? \| (\w.*?) \| \w.* \|$", text, re.MULTILINE)
    return {name: collects for names, collects in table for name in re.findall(r"\w+", names)}


class Reference(unittest.TestCase):
    def test_the_rows_are_just_the_public_names(self) -> None:
        self.assertLessEqual({"brg_alloc", "brg_plain_slots", "brg_submit"}, set(declarations()))
        self.assertEqual(set(declarations()), set(rows()))

    def test_what_a_header_calls_a_safepoint_may_collect(self) -> None:
        marked = [name for name, comment in declarations().items() if "Safepoint." in comment]
        self.assertIn("brg_collect", marked)
        self.assertEqual([name for name in marked if rows().get(name) != "yes"], [])


if __name__ == "__main__":
    unittest.main()
