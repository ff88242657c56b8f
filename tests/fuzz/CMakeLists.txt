# brigade_add_fuzzer(NAME SOURCES ... [LIBRARIES ...] [WRAP ...] [SEEDS ...]) builds NAME.c with the
# SOURCES, whose coverage guides it, and with the functions in WRAP replaced by its own. The test
# fuzz/NAME replays NAME_corpus/ and the SEEDS folders, and a few mutations of them.
#
# libFuzzer comes with clang, and is worth its time only beside AddressSanitizer. Other builds just
# compile the target.
function(brigade_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 fuzzer "" "" "SOURCES;LIBRARIES;WRAP;SEEDS")
  if(CMAKE_C_COMPILER_ID STREQUAL Clang AND BRIGADE_SANITIZE MATCHES address)
    list(TRANSFORM fuzzer_SOURCES PREPEND ${PROJECT_SOURCE_DIR}/)
    list(TRANSFORM fuzzer_WRAP PREPEND LINKER:--wrap=)
    add_executable(fuzz_${name} ${name}.c ${fuzzer_SOURCES})
    target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer ${fuzzer_WRAP})
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${name}_found)
    add_test(NAME fuzz/${name} COMMAND fuzz_${name} -seed=1 -runs=5000 -max_total_time=1
      -max_len=1024 -timeout=60 -rss_limit_mb=1024
      ${name}_found ${CMAKE_CURRENT_SOURCE_DIR}/${name}_corpus ${fuzzer_SEEDS})
  else()
    add_library(fuzz_${name} OBJECT ${name}.c)
  endif()
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(fuzz_${name} PRIVATE ${fuzzer_LIBRARIES})
endfunction()

brigade_add_fuzzer(reader SOURCES bindings/example-vm/reader.c bindings/example-vm/compiler.c
  LIBRARIES example_vm SEEDS ${PROJECT_SOURCE_DIR}/bindings/example-vm/programs)
brigade_add_fuzzer(options
  SOURCES plans/options/options.c plans/options/values.c scheduler/policies/choice.c
  LIBRARIES brigade_static WRAP dlopen dlerror)
brigade_add_fuzzer(cgroup SOURCES scheduler/machine.c LIBRARIES brigade_static WRAP open)
brigade_add_fuzzer(profile
  SOURCES tools/profile/model.c tools/profile/reader.c tools/profile/symbols.c tools/profile/text.c
  LIBRARIES brigade_profile WRAP g_file_get_contents g_file_test)
