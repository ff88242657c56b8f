# The man pages of `brigade` and of each subcommand, made from their own --help.
find_program(HELP2MAN help2man REQUIRED)

# brigade_add_man_page(PAGE COMMAND SUMMARY [HELP2MAN-FLAG...])
function(brigade_add_man_page page command summary)
  set(file ${PROJECT_BINARY_DIR}/man/${page}.1)
  add_custom_command(OUTPUT ${file} DEPENDS brigade_command VERBATIM
    WORKING_DIRECTORY ${PROJECT_BINARY_DIR}/bin
    COMMAND ${HELP2MAN} --no-info --name=${summary} --version-string=${PROJECT_VERSION}
      "--source=Brigade ${PROJECT_VERSION}" --output=${file} ${ARGN} "./${command}")
  target_sources(man_pages PRIVATE ${file})
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endfunction()

add_custom_target(man_pages ALL)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/man)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/command.h)
file(READ ${PROJECT_SOURCE_DIR}/tools/command.h header)
string(REGEX MATCHALL "  COMMAND\\([a-z]+, \"[^\";]*" rows "${header}")
foreach(row IN LISTS rows)
  string(REGEX MATCH "\\(([a-z]+), \"(.*)" row "${row}")
  brigade_add_man_page(brigade-${CMAKE_MATCH_1} "brigade ${CMAKE_MATCH_1}" "${CMAKE_MATCH_2}")
  string(APPEND see_also ".BR brigade-${CMAKE_MATCH_1} (1),\n")
endforeach()

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/man/brigade.h2m CONTENT [=[
[ENVIRONMENT]
.TP
.B BRIGADE_OPTIONS
The options of every heap in a process, such as
.IR plan=semispace,heap-max=1G .
.B brigade options
lists them.
[SEE ALSO]
@see_also@and the manual in
.IR share/doc/brigade/ .
]=] @ONLY)
brigade_add_man_page(brigade brigade "measure, trace and test the Brigade garbage collector"
  --include=${PROJECT_BINARY_DIR}/man/brigade.h2m)
