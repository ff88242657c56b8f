add_library(example_vm STATIC
  binding.c compiler.c errors.c interpreter.c modules.c objects.c primitives.c reader.c
  slot_maps.c symbols.c tasks.c vm.c weak_maps.c)
target_link_libraries(example_vm PUBLIC brigade Threads::Threads)

add_executable(example-vm main.c)
target_link_libraries(example-vm PRIVATE example_vm)
set_target_properties(example-vm PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
