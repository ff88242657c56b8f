# What `brigade stress` and `brigade sim` share. All of it is compiled with access.h, as is their
# copy of the scheduler: the library's own sources, but for the platform.
get_target_property(scheduler_sources brigade_scheduler SOURCES)
list(REMOVE_ITEM scheduler_sources platform.c)
list(TRANSFORM scheduler_sources PREPEND ${PROJECT_SOURCE_DIR}/scheduler/)

add_library(brigade_trial STATIC
  abolished.c brigade.c capture.c combinations.c compare.c draw.c failure.c faults.c graph.c play.c
  request.c scenarios.c table.c ${scheduler_sources} $<TARGET_OBJECTS:brigade_probes>)
brigade_embed(brigade_trial trial_scripts page.js)
target_compile_options(brigade_trial PUBLIC -include${CMAKE_CURRENT_SOURCE_DIR}/access.h)
target_link_libraries(brigade_trial PUBLIC brigade_probes brigade_timeline m)
target_link_options(brigade_trial PUBLIC
  LINKER:--wrap=brg_futex_wait,--wrap=brg_futex_wake,--wrap=brg_thread_start)

target_sources(brigade_command PRIVATE command.c)

add_library(example_policy MODULE example_policy.c)
set_target_properties(example_policy PROPERTIES PREFIX "" OUTPUT_NAME patient)
target_include_directories(example_policy PRIVATE ${brigade_public_includes})
brigade_add_part(example_policy)
