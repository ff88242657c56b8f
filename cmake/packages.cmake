# `cpack` in the build folder makes one .deb of the library and one of the tools;
# `cpack --config CPackSourceConfig.cmake`, a tarball of the sources.
set(CPACK_PACKAGE_NAME brigade)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "parallel garbage collector for language runtimes")
if(NOT CPACK_PACKAGE_CONTACT)
  set(CPACK_PACKAGE_CONTACT "The Brigade project")
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${brigade_library_folder})
set(CPACK_STRIP_FILES ON)

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libbrigade-dev)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The library, its headers and its manual.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS liburcu-dev) # brigade.pc requires its .pc files
# For those who package a VM. The one that CPack generates would also offer libgc.
file(WRITE ${PROJECT_BINARY_DIR}/shlibs "libbrigade ${abi} libbrigade-dev (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/shlibs)

set(CPACK_DEBIAN_TOOLS_DESCRIPTION "The tools that measure, trace and explain collections.")
set(CPACK_DEBIAN_TOOLS_PACKAGE_DEPENDS "libbrigade-dev (= ${PROJECT_VERSION})")
set(CPACK_DEBIAN_TOOLS_PACKAGE_RECOMMENDS lttng-tools)
set(CPACK_DEBIAN_TOOLS_PACKAGE_SUGGESTS bpftrace)

set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_SOURCE_PACKAGE_FILE_NAME brigade-${PROJECT_VERSION})
# The patterns see whole paths, so they are anchored, lest a folder above the sources match.
string(REGEX REPLACE "[][.*+?^$()|\\]" "\\\\\\0" sources "${PROJECT_SOURCE_DIR}")
string(REGEX REPLACE "[][.*+?^$()|\\]" "\\\\\\0" build "${PROJECT_BINARY_DIR}")
set(CPACK_SOURCE_IGNORE_FILES
  "^${sources}/(\\.git|build[^/]*|node_modules)(/|$)" "^${build}/[^_]" "/__pycache__(/|$)")
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
