brigade_add_layer(brigade_plans
  immix.c mark_sweep.c nogc.c plans.c semispace.c
  api/barrier.c api/conservative.c api/extension.c api/external.c api/profile.c api/refs.c
  api/roots.c
  heap/allocate.c heap/bounds.c heap/buckets.c heap/collection.c heap/cycle.c heap/disable.c
  heap/fork.c heap/heap.c heap/mutator.c heap/pause.c heap/prefault.c heap/profiling.c heap/ramp.c
  heap/request.c heap/roots.c heap/verify.c heap/world.c
  memory/arena.c memory/pages.c
  options/options.c options/values.c
  pacing/pacer.c pacing/ramp.c pacing/teamwork.c
  profile/blocks.c profile/file.c profile/frames.c profile/gauge.c profile/lane.c profile/large.c
  profile/native.c profile/profile.c profile/report.c profile/sampler.c profile/sites.c
  profile/sweep.c profile/table.c profile/unwind.c profile/unwind_rule.c profile/upkeep.c
  refs/finalizers.c refs/hashes.c refs/records.c
  roots/ambiguous.c roots/handles.c roots/ranges.c roots/stack.c
  spaces/allocator.c spaces/census.c spaces/condemn.c spaces/large.c spaces/lines.c
  spaces/partial.c spaces/space.c
  trace/arrays.c trace/batch.c trace/cards.c trace/chunks.c trace/ephemerons.c trace/evacuate.c
  trace/gait.c trace/indirect_loop.c trace/marker.c trace/shade.c trace/visit.c)

# A VM's exceptions may pass through the library, from a callback.
target_compile_options(brigade_plans PRIVATE -funwind-tables)
