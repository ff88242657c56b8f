# libbrigade, static and shared, made of one object library for each layer.
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(URCU REQUIRED IMPORTED_TARGET GLOBAL liburcu-cds)

set(brigade_public_includes
  ${PROJECT_SOURCE_DIR}/scheduler/include ${PROJECT_SOURCE_DIR}/plans/include)

set(brigade_library_folder ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

add_library(brigade SHARED)
add_library(brigade_static STATIC)
foreach(library brigade brigade_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME brigade
    LIBRARY_OUTPUT_DIRECTORY ${brigade_library_folder} ARCHIVE_OUTPUT_DIRECTORY ${brigade_library_folder})
  target_include_directories(${library} INTERFACE "$<BUILD_INTERFACE:${brigade_public_includes}>")
  target_link_libraries(${library} PRIVATE Threads::Threads
    $<BUILD_INTERFACE:PkgConfig::URCU> "$<INSTALL_INTERFACE:${URCU_LIBRARIES}>")
endforeach()

file(STRINGS scheduler/include/brigade/base.h abi_line REGEX "define BRG_ABI")
string(REGEX MATCH "[0-9]+" abi "${abi_line}")
set_target_properties(brigade PROPERTIES SOVERSION ${abi})
target_link_options(brigade PRIVATE LINKER:--as-needed)

# The same names under FetchContent as after find_package.
set_target_properties(brigade_static PROPERTIES EXPORT_NAME static)
add_library(Brigade::brigade ALIAS brigade)
add_library(Brigade::static ALIAS brigade_static)

function(brigade_add_layer name)
  add_library(${name} OBJECT ${ARGN})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR} ${brigade_public_includes})
  target_link_libraries(${name} PUBLIC PkgConfig::URCU Threads::Threads)
  target_compile_options(${name} PRIVATE -fno-semantic-interposition)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    target_compile_options(${name} PRIVATE -mpopcnt) # counting marks is most of a census
    # gcc's own copies of a few cache lines use string instructions, which are slow to start.
    target_compile_options(${name} PRIVATE $<$<C_COMPILER_ID:GNU>:-mstringop-strategy=libcall>)
  endif()
  target_sources(brigade PRIVATE $<TARGET_OBJECTS:${name}>)
  target_sources(brigade_static PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()
