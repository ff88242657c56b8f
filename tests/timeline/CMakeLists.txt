add_executable(subject_pauses pauses.c)
target_link_libraries(subject_pauses PRIVATE brigade_static Threads::Threads)

brigade_add_suite(from_memory brigade_timeline)
brigade_add_suite(shares brigade_timeline)
brigade_add_script(recordings)
brigade_add_script(refusals)
brigade_add_script(page)
