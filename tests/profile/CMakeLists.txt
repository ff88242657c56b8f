add_library(brigade_test_profile STATIC fixture.c)
target_link_libraries(brigade_test_profile PUBLIC brigade_test_vm PkgConfig::TOOL_LIBRARIES)

foreach(suite accounts bound files sampling threads unwind)
  brigade_add_suite(${suite} brigade_test_profile)
endforeach()
target_link_options(test_profile_threads PRIVATE LINKER:--wrap=cds_lfht_del)
pkg_check_modules(URCU_BP REQUIRED IMPORTED_TARGET liburcu-bp)
brigade_add_suite(host brigade_test_profile PkgConfig::URCU_BP)

add_executable(subject_profile subject.c)
target_compile_options(subject_profile PRIVATE -g)
target_link_libraries(subject_profile PRIVATE brigade)
brigade_add_script(command)
