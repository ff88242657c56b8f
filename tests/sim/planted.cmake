# plant(NAME FILE RIGHT WRONG) builds the simulator as planted/NAME, with a scratch copy of
# scheduler/FILE in which WRONG replaces RIGHT. If RIGHT is no longer there, the copy is faultless
# and planted.py fails for want of a failure.
function(plant name file right wrong)
  set(original ${PROJECT_SOURCE_DIR}/scheduler/${file})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
  file(READ ${original} code)
  string(REPLACE "${right}" "${wrong}" code "${code}")
  file(CONFIGURE OUTPUT ${name}.c CONTENT "${code}" @ONLY)
  add_executable(planted_${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.c)
  set_target_properties(planted_${name} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY planted)
  target_compile_options(planted_${name} PRIVATE -Wno-unused -Wno-unused-parameter)
  target_link_libraries(planted_${name} PRIVATE brigade_sim)
endfunction()

# The runner looks for the end of the stage before it announces its sleep, not after.
plant(lost-wake-up parking.c [[
  brg_sleeper_announce(&runner->sleeper);
  bool needed = brg_schedule_stage_ended(schedule) || brg_schedule_has_work(schedule);]] [[
  bool needed = brg_schedule_stage_ended(schedule) || brg_schedule_has_work(schedule);
  brg_sleeper_announce(&runner->sleeper);]])

# A packet is published before it is counted.
plant(early-close worker.c [[
  if (worker->spare_claims == 0) {
]] [[
  if (worker->spare_claims == 0 && brg_deque_size(&worker->deque) < DEQUE_ROOM) {
    brg_deque_push(&worker->deque, &(struct brg_entry){worker->bucket, *packet});
    offer_backlog(worker, &worker->after_spawns);
    brg_bucket_add_claims(worker->bucket, 1);
    return true;
  }
  if (worker->spare_claims == 0) {
]])

# A returned context is taken with a store, not a compare-and-swap.
plant(double-lease context.c
  [[brg_cas_acq_rel(&set->states[index], &state, held_by(worker))]]
  [[(brg_store_release(&set->states[index], held_by(worker)), true)]])

# A worker gives up its claims before it returns its contexts.
plant(early-release worker.c [[
  brg_contexts_return(worker);
  brg_bucket_drop_claims(worker, bucket, claims);]] [[
  brg_bucket_drop_claims(worker, bucket, claims);
  brg_contexts_return(worker);]])

# Two buckets that drain at once each overwrite the other's news.
plant(lost-drain bucket.c
  [[!brg_cas_acq_rel(&schedule->undrained, &before, after)]]
  [[(brg_store_release(&schedule->undrained, after), false)]])

# A submission checks that the bucket has not drained, and then adds its claim regardless.
plant(late-submit bucket.c
  [[brg_cas_acq_rel(&bucket->state, &state, (state + CLAIM) | REFILLED)]]
  [[(brg_bucket_add_claims(bucket, 1), true)]])

# A guest goes to sleep without looking, under the lock, for a dismissal.
plant(missed-dismissal parking.c
  [[brg_load_relaxed(&parking->dismissals) == shift->ticket.dismissals]] true)

# A thread that leaves work behind does not wake the runner.
plant(stranded-work parking.c [[wake(schedule, &schedule->parking.runner, "left") || ]] "true || ")
