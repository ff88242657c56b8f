#include "plans/heap/fork.h"

#include "plans/heap/mutator.h"
#include "plans/profile/profile.h"

/* Aligned as a heap's link is, since a walk takes the head for one. */
static _Alignas(BRG_CACHE_LINE) CDS_LIST_HEAD(heaps);
static struct brg_lock heaps_lock;
static bool hooks_registered;

/* The holder may be forking, and so waiting for this thread to reach a safepoint. */
static void lock_heaps(void) {
  while (!brg_try_lock(&heaps_lock)) {
    brg_poll_own_members();
    brg_nap();
  }
}

/* A thread in a blocking region counts as stopped, as if it were another. */
static struct brg_member *own_running_member(const struct brg_heap *heap) {
  struct brg_member *member = brg_own_member(heap);
  return member && member->blocking_depth == 0 ? member : NULL;
}

static void before_fork(void) {
  lock_heaps();
  struct brg_heap *heap;
  cds_list_for_each_entry (heap, &heaps, link) {
    if (heap->binding.interrupt) continue; /* it keeps its threads out of the library */
    brg_world_stop_surely(&heap->world, own_running_member(heap));
    if (heap->cycle.marking) brg_cycle_settle(heap);
  }
  brg_profiles_before_fork();
  cds_list_for_each_entry (heap, &heaps, link) {
    brg_lock(&heap->world.lock);
    brg_lock(&heap->space.lock);
  }
}

static void drop_others(struct brg_world *world, struct cds_list_head *list,
                        const struct brg_member *own) {
  struct brg_member *member, *next;
  cds_list_for_each_entry_safe (member, next, list, link) {
    if (member == own) continue;
    brg_member_wind_up(member);
    cds_list_del(&member->link);
    brg_count(&world->count, -1U);
    brg_member_free(member);
  }
}

static void forget_other_threads(struct brg_heap *heap) {
  drop_others(&heap->world, &heap->world.members, brg_own_member(heap));
  drop_others(&heap->world, &heap->world.joining, NULL);
  heap->world.insistent = heap->world.stopped_surely;
  brg_store_relaxed(&heap->starved, 0); /* no other thread exists */
}

static void after_fork(bool in_child) {
  brg_profiles_after_fork();
  struct brg_heap *heap;
  cds_list_for_each_entry (heap, &heaps, link) {
    brg_unlock(&heap->space.lock);
    brg_unlock(&heap->world.lock);
    if (in_child) forget_other_threads(heap);
  }
  cds_list_for_each_entry (heap, &heaps, link) {
    if (heap->binding.interrupt) continue;
    if (!in_child) BRG_PROBE(resume, heap->world.source, 0); /* the pause was the parent's */
    brg_world_resume(&heap->world);
  }
  brg_unlock(&heaps_lock);
}

static void after_fork_in_parent(void) { after_fork(false); }

static void after_fork_in_child(void) { after_fork(true); }

static void register_hooks(void) {
  hooks_registered = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child) == 0;
}

enum brg_status brg_fork_watch(struct brg_heap *heap, struct brg_error *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_hooks);
  if (!hooks_registered)
    return brg_fail(error, BRG_NO_MEMORY, "no memory to register the fork hooks");
  lock_heaps();
  bool watching = !cds_list_empty(&heaps) || brg_exits_watch();
  if (watching) cds_list_add_tail(&heap->link, &heaps);
  brg_unlock(&heaps_lock);
  return watching ? BRG_OK : brg_fail(error, BRG_NO_MEMORY, "the process has no pthread key left");
}

void brg_fork_forget(struct brg_heap *heap) {
  lock_heaps();
  if (heap->link.next) {
    cds_list_del(&heap->link);
    if (cds_list_empty(&heaps)) brg_exits_forget();
  }
  brg_unlock(&heaps_lock);
}
