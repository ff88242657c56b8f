pkg_check_modules(CUNIT REQUIRED IMPORTED_TARGET cunit)

add_library(brigade_test_support STATIC support/suite.c)
target_include_directories(brigade_test_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(brigade_test_support PUBLIC PkgConfig::CUNIT Threads::Threads)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  target_compile_definitions(brigade_test_support PUBLIC EMULATED=1)
endif()

# brigade_add_suite(NAME [LIBRARY...]) builds NAME.c as the CTest test FOLDER/NAME.
function(brigade_add_suite name)
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  add_executable(test_${folder}_${name} ${name}.c)
  target_link_libraries(test_${folder}_${name} PRIVATE brigade_test_support ${ARGN})
  add_test(NAME ${folder}/${name} COMMAND test_${folder}_${name})
  set_tests_properties(${folder}/${name} PROPERTIES TIMEOUT 300)
endfunction()

# brigade_add_script(NAME) runs NAME.py, which may import tests.support.project, as the CTest test
# FOLDER/NAME. Scripts test the tools and the install, so they run only without sanitizers,
# unless SANITIZED follows the name.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
function(brigade_add_script name)
  if(NOT BRIGADE_TOOLS OR (BRIGADE_SANITIZE AND NOT SANITIZED IN_LIST ARGN))
    return()
  endif()
  get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  add_test(NAME ${folder}/${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND Python3::Interpreter -B -m tests.${folder}.${name} --verbose)
  set_tests_properties(${folder}/${name} PROPERTIES TIMEOUT 300
    ENVIRONMENT "BRIGADE_BUILD=${PROJECT_BINARY_DIR};CC=${CMAKE_C_COMPILER}")
endfunction()

# These need only the library and CUnit.
add_subdirectory(scheduler)
add_subdirectory(plans)
add_subdirectory(pacing)
add_subdirectory(example_vm)
if(NOT BRIGADE_TOOLS)
  return()
endif()

add_subdirectory(install)
add_subdirectory(project)
add_subdirectory(tools)
add_subdirectory(probes)
add_subdirectory(page)
add_subdirectory(timeline)
add_subdirectory(profile)
add_subdirectory(sim)
add_subdirectory(stress)
add_subdirectory(fuzz)
add_subdirectory(libgc)
