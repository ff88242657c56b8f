add_executable(subject_pauses pauses.c)
target_link_libraries(subject_pauses PRIVATE brigade_static Threads::Threads)
