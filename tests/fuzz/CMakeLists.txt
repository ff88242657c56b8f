# libFuzzer comes with clang, and is worth its time only beside AddressSanitizer. For a longer run:
#   build/address/tests/fuzz/fuzz_reader -max_total_time=600 NEW-FOLDER tests/fuzz/reader_corpus
# An input that fails belongs in reader_corpus/, which every run starts from.
if(NOT CMAKE_C_COMPILER_ID STREQUAL Clang OR NOT BRIGADE_SANITIZE MATCHES address)
  add_library(fuzz_reader OBJECT reader.c)
  target_link_libraries(fuzz_reader PRIVATE brigade_test_support brigade)
  return()
endif()

set(vm ${PROJECT_SOURCE_DIR}/bindings/example-vm)
add_executable(fuzz_reader reader.c ${vm}/reader.c ${vm}/compiler.c)
target_include_directories(fuzz_reader PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(fuzz_reader PRIVATE -fsanitize=fuzzer)
target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzz_reader PRIVATE example_vm)

file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/found)
add_test(NAME fuzz/reader COMMAND fuzz_reader -seed=1 -runs=10000 -max_total_time=3 -max_len=512
  -timeout=60 -rss_limit_mb=1024 found ${CMAKE_CURRENT_SOURCE_DIR}/reader_corpus ${vm}/programs)
