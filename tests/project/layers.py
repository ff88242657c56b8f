"""Dependencies point one way: between the layers, and between the folders of plans/."""
import graphlib
import re
import unittest
from collections.abc import Iterator
from pathlib import Path

from tests.support.project import BUILD, SOURCE, run

MAY_USE = {
    "probes": {"probes"},
    "scheduler": {"probes", "scheduler"},
    "plans": {"probes", "scheduler", "plans"},
    "bindings": {"scheduler", "plans", "bindings"},
    "tools": {"probes", "scheduler", "plans", "bindings", "tools"},
}

# Lowest first. "." is the plans themselves.
PARTS_OF_PLANS = ["include", "memory", "spaces", "trace", "roots", "refs", "pacing", "profile",
                  ".", "options", "heap", "api"]


def includes(folder: str) -> Iterator[tuple[Path, Path]]:
    """Each C file under the folder with each file of the project that it includes."""
    roots = [SOURCE, *SOURCE.glob("*/include")]
    for file in sorted((SOURCE / folder).rglob("*.[ch]")):
        for name in re.findall(r'^\s*#\s*include\s*[<"](.*?)[>"]', file.read_text(), re.MULTILINE):
            found = [root / name for root in (file.parent, *roots) if (root / name).is_file()]
            if found:
                yield file.relative_to(SOURCE), found[0].resolve().relative_to(SOURCE)


def symbols(file: Path, option: str) -> list[str]:
    compiled = BUILD / "plans/CMakeFiles/brigade_plans.dir" / f"{file.relative_to('plans')}.o"
    return run("nm", "--extern-only", "--format=just-symbols", option, compiled).stdout.split()


def height(file: Path) -> int:
    return PARTS_OF_PLANS.index(file.parts[1] if len(file.parts) > 2 else ".")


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

    def test_no_part_of_plans_includes_one_above_it(self) -> None:
        self.assertEqual([f"{file} includes {header}" for file, header in includes("plans")
                          if header.parts[0] == "plans" and height(header) > height(file)], [])

    def test_no_part_of_plans_calls_one_above_it(self) -> None:
        """A public header would let it, with no include to show for it."""
        files = [file.relative_to(SOURCE) for file in (SOURCE / "plans").rglob("*.c")]
        homes = {name: file for file in files for name in symbols(file, "--defined-only")}
        self.assertIn("brg_alloc_slow", homes)
        self.assertEqual([f"{file} uses {name} of {homes[name]}" for file in files
                          for name in symbols(file, "--undefined-only")
                          if name in homes and height(homes[name]) > height(file)], [])

    def test_no_file_includes_itself_through_others(self) -> None:
        order: graphlib.TopologicalSorter[Path] = graphlib.TopologicalSorter()
        for layer in MAY_USE:
            for file, header in includes(layer):
                order.add(file, header)
        order.prepare()  # raises an error that names the cycle


if __name__ == "__main__":
    unittest.main()
