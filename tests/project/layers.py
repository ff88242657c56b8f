"""Includes point one way: tools, bindings -> plans -> scheduler -> probes."""
import re
import unittest
from collections.abc import Iterator
from pathlib import Path

from tests.support.project import SOURCE

MAY_USE = {
    "probes": {"probes"},
    "scheduler": {"probes", "scheduler"},
    "plans": {"probes", "scheduler", "plans"},
    "bindings": {"scheduler", "plans", "bindings"},
    "tools": {"probes", "scheduler", "plans", "bindings", "tools"},
}


def includes(folder: str) -> Iterator[tuple[Path, Path]]:
    """Each C file under the folder with each file of the project that it includes."""
    roots = [SOURCE, *SOURCE.glob("*/include")]
    for file in sorted((SOURCE / folder).rglob("*.[ch]")):
        for name in re.findall(r'^\s*#\s*include\s*[<"](.*?)[>"]', file.read_text(), re.MULTILINE):
            found = [root / name for root in (file.parent, *roots) if (root / name).is_file()]
            if found:
                yield file.relative_to(SOURCE), found[0].resolve().relative_to(SOURCE)


def is_public(header: Path) -> bool:
    return header.parts[1:3] == ("include", "brigade")


class Layers(unittest.TestCase):
    def assert_includes(self, folder: str, layers: set[str], or_public: bool = False) -> None:
        pairs = list(includes(folder))
        self.assertTrue(pairs, f"found no includes in {folder}")
        self.assertEqual([f"{file} includes {header}" for file, header in pairs
                          if header.parts[0] not in layers
                          and not (or_public and is_public(header))], [])

    def test_no_layer_includes_one_above_it(self) -> None:
        for layer, allowed in MAY_USE.items():
            self.assert_includes(layer, allowed)

    def test_bindings_use_only_public_headers(self) -> None:
        self.assert_includes("bindings", {"bindings"}, or_public=True)

    def test_public_headers_use_only_public_headers(self) -> None:
        for folder in ("scheduler/include", "plans/include"):
            self.assert_includes(folder, set(), or_public=True)


if __name__ == "__main__":
    unittest.main()
