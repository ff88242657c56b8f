add_library(example_vm_fixture STATIC fixture.c)
target_link_libraries(example_vm_fixture PUBLIC brigade_test_support example_vm)
target_compile_definitions(example_vm_fixture
  PUBLIC PROGRAMS="${PROJECT_SOURCE_DIR}/bindings/example-vm/programs/")

foreach(suite language memory programs)
  brigade_add_suite(${suite} example_vm_fixture)
endforeach()
brigade_add_script(command)
