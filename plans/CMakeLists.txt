brigade_add_layer(brigade_plans
  mark_sweep.c nogc.c plans.c semispace.c
  heap/allocate.c heap/collection.c heap/heap.c heap/mutator.c heap/option_values.c heap/options.c
  heap/pause.c heap/roots.c heap/verify.c heap/world.c
  memory/arena.c memory/pages.c
  pacing/pacer.c
  spaces/cells.c spaces/census.c spaces/condemn.c spaces/large.c spaces/space.c
  trace/arrays.c trace/cards.c trace/chunks.c trace/evacuate.c trace/indirect_loop.c trace/marker.c
  trace/visit.c)
