# A user's project. It is copied out of the checkout, with minimal.c beside it.
cmake_minimum_required(VERSION 3.22)
project(Consumer C)

if(BRIGADE_URL)
  include(FetchContent)
  FetchContent_Declare(Brigade GIT_REPOSITORY ${BRIGADE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Brigade)
else()
  find_package(Brigade REQUIRED)
endif()

add_executable(with_shared minimal.c)
target_link_libraries(with_shared PRIVATE Brigade::brigade)
add_executable(with_static minimal.c)
target_link_libraries(with_static PRIVATE Brigade::static)
