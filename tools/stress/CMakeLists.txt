# The trial's copy of the scheduler comes first, so the collector runs on it, faults and all.
add_executable(stress calibrate.c collect.c machine.c main.c ${PROJECT_SOURCE_DIR}/scheduler/platform.c)
target_link_libraries(stress PRIVATE brigade_trial brigade_shadow)
target_link_options(stress PRIVATE LINKER:--wrap=brg_heap_create_for_abi,--wrap=brg_heap_destroy)
brigade_add_part(stress)
