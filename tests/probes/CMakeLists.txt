add_executable(subject_rounds rounds.c)
target_link_libraries(subject_rounds PRIVATE brigade_static Threads::Threads)
