# These link the scheduler and its probes alone, which shows that it needs no heap.
add_library(brigade_scheduler_fixture STATIC fixture.c
  $<TARGET_OBJECTS:brigade_scheduler> $<TARGET_OBJECTS:brigade_probes>)
target_link_libraries(brigade_scheduler_fixture PUBLIC
  brigade_test_support brigade_scheduler brigade_probes)

foreach(suite buckets errors machine memory policies promises random threads)
  brigade_add_suite(${suite} brigade_scheduler_fixture)
endforeach()
target_link_options(test_scheduler_promises PRIVATE
  LINKER:--wrap=brg_futex_wait,--wrap=brg_futex_wake)
target_link_options(test_scheduler_errors PRIVATE LINKER:--wrap=brg_map,--wrap=brg_thread_start)
