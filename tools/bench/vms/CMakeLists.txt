add_executable(bench-vms measure.c)
target_include_directories(bench-vms PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench-vms PRIVATE PkgConfig::TOOL_LIBRARIES)
brigade_add_part(bench-vms)

add_library(bench-meter MODULE meter.c)
target_include_directories(bench-meter PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(bench-meter PRIVATE PkgConfig::BOEHM)
brigade_add_part(bench-meter)

foreach(language cr lisp neko nix scm)
  configure_file(programs.${language} ${PROJECT_BINARY_DIR}/libexec/brigade/vms/programs.${language} COPYONLY)
  install(FILES programs.${language} DESTINATION libexec/brigade/vms)
endforeach()
