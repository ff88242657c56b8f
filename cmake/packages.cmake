# `cpack` in the build folder makes a .deb; `cpack --config CPackSourceConfig.cmake`, a tarball of
# the sources.
set(CPACK_PACKAGE_NAME brigade)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "parallel garbage collector for language runtimes")
set(CPACK_PACKAGE_DESCRIPTION
  "The library, its headers, and the brigade command, which measures and explains collections.")
if(NOT CPACK_PACKAGE_CONTACT)
  set(CPACK_PACKAGE_CONTACT "The Brigade project")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS liburcu-dev) # brigade.pc requires its .pc files
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "lttng-tools, bpftrace")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # also makes the package run ldconfig
set(CPACK_STRIP_FILES ON)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME brigade-${PROJECT_VERSION})
# The patterns see whole paths, so they are anchored, lest a folder above the sources match.
string(REGEX REPLACE "[][.*+?^$()|\\]" "\\\\\\0" sources "${PROJECT_SOURCE_DIR}")
string(REGEX REPLACE "[][.*+?^$()|\\]" "\\\\\\0" build "${PROJECT_BINARY_DIR}")
set(CPACK_SOURCE_IGNORE_FILES
  "^${sources}/(\\.git|build[^/]*|node_modules)(/|$)" "^${build}/[^_]" "/__pycache__(/|$)")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
