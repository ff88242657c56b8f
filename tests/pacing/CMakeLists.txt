foreach(suite phases hints external model teamwork)
  brigade_add_suite(${suite} brigade_test_vm)
endforeach()

# The C++ compiler need not be the C compiler's sibling, and their sanitizers do not mix.
if(NOT BRIGADE_SANITIZE)
  enable_language(CXX)
  add_library(brigade_test_thrower STATIC thrower.cc)
  target_include_directories(brigade_test_thrower PRIVATE ${PROJECT_SOURCE_DIR})
  brigade_add_suite(exceptions brigade_test_vm brigade_test_thrower)
  target_compile_options(test_pacing_exceptions PRIVATE -fexceptions)
endif()
