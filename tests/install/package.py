"""What `cmake --install` gives, and the ways of building against it."""
import json
import re
import shutil
import unittest
from pathlib import Path

from tests.support.installed import InstalledTest
from tests.support.project import CC, SOURCE, ScratchTest, run

MINIMAL = SOURCE / "bindings/minimal/minimal.c"


def needed_libraries(binary: Path) -> set[str]:
    return set(re.findall(r"\(NEEDED\).*\[(.*?)\.so", run("readelf", "-d", binary).stdout))


def global_symbols(*arguments: str | Path) -> set[str]:
    listing = run("nm", "--defined-only", "--extern-only", *arguments).stdout
    return set(re.findall(r"^\w+ \w (\S+)$", listing, re.MULTILINE))


def build_and_run_consumer(scratch: Path, *settings: str,
                           env: dict[str, str] | None = None) -> Path:
    project, build = scratch / "consumer", scratch / "consumer/build"
    shutil.copytree(SOURCE / "tests/install/consumer", project)
    shutil.copy(MINIMAL, project)
    run("cmake", "-S", project, "-B", build, "-G", "Ninja", *settings, env=env)
    run("cmake", "--build", build)
    run(build / "with_shared")
    run(build / "with_static")
    assert "libbrigade" in needed_libraries(build / "with_shared")
    assert "libbrigade" not in needed_libraries(build / "with_static")
    return build


class Install(InstalledTest):
    def headers(self) -> list[Path]:
        headers = sorted((self.prefix / "include/brigade").rglob("*.h"))
        self.assertIn("brigade.h", [header.name for header in headers])
        return headers

    def test_minimal_binding_builds_with_pkg_config(self) -> None:
        program = self.compile(Path(shutil.copy(MINIMAL, self.scratch)))
        run(program)
        self.assertIn(str(self.prefix), run("ldd", program).stdout)

    def test_minimal_binding_links_statically_with_pkg_config(self) -> None:
        program = self.scratch / "minimal"
        run(CC, "-static", MINIMAL, *self.pkg_config("--static", "--cflags", "--libs"),
            "-o", program)
        run(program)

    def test_minimal_binding_builds_with_find_package(self) -> None:
        build_and_run_consumer(self.scratch, f"-DCMAKE_PREFIX_PATH={self.prefix}")

    def test_adapter_builds_from_installed_headers_with_more_workloads(self) -> None:
        more = self.scratch / "more.h"
        more.write_text("""
            static uint64_t run_more(mutator *m, samples *p) { return time_tree(m, p, 1, 1); }
            #define MORE_WORKLOAD_ROWS {"more", 4 << 20, run_more},
        """)
        program = self.compile(SOURCE / "tools/bench/main.c", '-DCOLLECTOR="brigade.h"',
                               f'-DMORE_WORKLOADS="{more}"')
        result = json.loads(run(program, "more").stdout)
        self.assertEqual((result["checksum"], result["collections"]), ("4", 1))

    def test_command_finds_its_parts_also_through_a_link(self) -> None:
        link = self.scratch / "link"
        link.symlink_to(self.prefix / "bin/brigade")
        self.assertIn("ns_per_round", run(link, "bench", "scheduler", "-r1", "ten-buckets").stdout)

    def test_every_global_symbol_starts_with_brg(self) -> None:
        for symbols in (global_symbols("--dynamic", self.libraries / "libbrigade.so"),
                        global_symbols(self.libraries / "libbrigade.a")):
            self.assertIn("brg_pool_create", symbols)
            # <sys/sdt.h> defines a weak anchor, whose name no C program can collide with.
            strangers = {name for name in symbols if not name.startswith(("brg_", "_.stapsdt"))}
            self.assertEqual(strangers, set())

    def test_shared_library_exports_just_what_the_headers_declare(self) -> None:
        text = "".join(header.read_text() for header in self.headers())
        text = re.sub(r"__attribute__\(\(.*?\)\)+", "", text)
        declared = set(re.findall(r"^BRG_API\s[^;(]*?(\w+)(?:\[\w*\])*[(;]", text, re.MULTILINE))
        declared.remove("brg_user_policy")  # a user's shared object defines it
        self.assertEqual(global_symbols("--dynamic", self.libraries / "libbrigade.so"), declared)

    def test_library_needs_only_libc_and_liburcu(self) -> None:
        needed = needed_libraries(self.libraries / "libbrigade.so")
        self.assertIn("libc", needed)
        allowed = re.compile(r"libc|libm|ld-linux.*|liburcu.*")
        self.assertEqual({name for name in needed if not allowed.fullmatch(name)}, set())

    def test_each_header_compiles_alone_as_c_and_cpp(self) -> None:
        for compiler, language, standard in (("gcc", "c", "c11"), ("clang", "c", "c11"),
                                             ("g++", "c++", "c++11"), ("clang++", "c++", "c++20")):
            with self.subTest(compiler):
                sources = [self.scratch / f"{header.stem}.in" for header in self.headers()]
                for source, header in zip(sources, self.headers()):
                    source.write_text(f'#include "{header}"\n')
                run(compiler, f"-std={standard}", "-Wall", "-Wextra", "-Werror", "-fsyntax-only",
                    *self.pkg_config("--cflags"), "-x", language, *sources)

    def test_cpp_program_links(self) -> None:
        source = self.scratch / "user.cc"
        source.write_text("#include <brigade/brigade.h>\n"
                          "int main() { return brg_option_at(0) == nullptr; }\n")
        run("g++", source, *self.pkg_config("--cflags", "--libs"), "-o", self.scratch / "user")
        run(self.scratch / "user")


class FetchContent(ScratchTest):
    def snapshot_url(self) -> str:
        """A repository of the sources as they are now, whether committed or not."""
        repository = self.scratch / "brigade.git"
        isolated = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"}
        run("git", "init", "--bare", "--initial-branch=main", repository, env=isolated)
        git = ("git", f"--git-dir={repository}", f"--work-tree={SOURCE}",
               "-c", "user.name=test", "-c", "user.email=test@localhost")
        run(*git, "add", "--all", env=isolated, cwd=SOURCE)
        run(*git, "commit", "--message=Snapshot", env=isolated, cwd=SOURCE)
        return repository.as_uri()

    def only_liburcu(self) -> dict[str, str]:
        """An environment in which pkg-config knows none of the tools' dependencies."""
        packages = self.scratch / "pkgconfig"
        packages.mkdir()
        folder = run("pkg-config", "--variable=pcfiledir", "liburcu").stdout.strip()
        for package in Path(folder).glob("liburcu*.pc"):
            shutil.copy(package, packages)
        return {"PKG_CONFIG_LIBDIR": str(packages), "PKG_CONFIG_PATH": ""}

    def test_fetched_library_is_optimised_and_needs_only_liburcu(self) -> None:
        build = build_and_run_consumer(self.scratch, f"-DBRIGADE_URL={self.snapshot_url()}",
                                       "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
                                       env=self.only_liburcu())
        commands = json.loads((build / "compile_commands.json").read_text())
        fetched = [entry["command"] for entry in commands if "brigade-src" in entry["file"]]
        self.assertTrue(fetched)
        self.assertEqual([command for command in fetched if " -O2 " not in command], [])

    def test_checkout_configures_without_the_tools_dependencies(self) -> None:
        run("cmake", "-S", SOURCE, "-B", self.scratch / "build", "-G", "Ninja",
            "-DBRIGADE_TOOLS=OFF", env=self.only_liburcu())


if __name__ == "__main__":
    unittest.main()
