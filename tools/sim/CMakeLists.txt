# A library, so that the tests can link it with a faulty copy of one of the scheduler's files.
add_library(brigade_sim OBJECT cache.c fiber.c interleaving.c main.c platform.c timing.c)
target_link_libraries(brigade_sim PUBLIC brigade_trial)
target_link_options(brigade_sim PUBLIC LINKER:--wrap=brg_stamp_now,--wrap=brg_emit_steal)

add_executable(sim)
target_link_libraries(sim PRIVATE brigade_sim)
brigade_add_part(sim)
