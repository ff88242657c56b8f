/* Compares the whole heap with its shadow, and collects the shadow's own garbage. */
#include <inttypes.h>
#include <stdlib.h>

#include "tools/shadow/model.h"

struct audit {
  struct actor *auditor;
  struct node **reached; /* also the queue of a breadth-first search */
  size_t count, capacity;
  size_t bytes;
};

static void enqueue(struct audit *audit, struct node *node) {
  if (audit->count == audit->capacity) {
    size_t capacity = 2 * audit->capacity + 1024;
    struct node **grown = reallocarray(audit->reached, capacity, sizeof(struct node *));
    if (!grown) {
      shadow_fail(audit->auditor->run, "no memory to audit the shadow graph");
      return;
    }
    audit->reached = grown;
    audit->capacity = capacity;
  }
  audit->reached[audit->count++] = node;
}

/* ---- First, all that the program can get at now, through weak references too ---- */

static void compare(struct audit *audit, struct handle handle) {
  struct run *run = audit->auditor->run;
  struct node *node = handle.node;
  bool seen = node && node->seen == run->audits;
  if ((!seen && !shadow_check(audit->auditor, handle)) || !node) return;
  if (node->address != handle.object && (seen || !(run->spec->allows & BRG_MOVING)))
    shadow_fail(run, "object %" PRIu64 " %s %p and %p", node->id,
                seen ? "is at both" : "may not move, but has been at", (void *)node->address,
                (void *)handle.object);
  if (seen) return;
  node->address = handle.object;
  node->seen = node->kept = run->audits;
  enqueue(audit, node);
}

static void reach_roots(struct audit *audit, void (*reach)(struct audit *, struct handle),
                        enum hold weakest) {
  struct run *run = audit->auditor->run;
  for (size_t i = 0; i < ROOTS; i++) reach(audit, run->shared[i]);
  reach(audit, run->constant);
  for (struct actor *actor = run->actors; actor < run->actors + run->spec->mutators; actor++) {
    for (size_t i = 0; i < ROOTS; i++) reach(audit, actor->roots[i]);
    reach(audit, actor->held);
    for (struct anchor *anchor = actor->anchors; anchor < actor->anchors + ANCHORS; anchor++)
      if (anchor->hold >= weakest) reach(audit, shadow_anchored(audit->auditor, anchor));
  }
}

static void compare_all(struct audit *audit) {
  struct run *run = audit->auditor->run;
  reach_roots(audit, compare, HOLD_WEAKLY);
  for (size_t i = 0; i < audit->count && !shadow_has_failed(run); i++) {
    struct node *node = audit->reached[i];
    for (size_t slot = 0; slot < node->shape.slots; slot++)
      compare(audit, shadow_load(audit->auditor, (struct handle){node->address, node}, slot));
    node->compared = run->audits;
  }
}

/* ---- Then, in the shadow alone, what a finalizer may bring back ---- */

static void keep(struct audit *audit, struct node *node) {
  if (!node || node->kept == audit->auditor->run->audits) return;
  node->kept = audit->auditor->run->audits;
  enqueue(audit, node);
}

static void keep_finalizable(struct audit *audit) {
  struct run *run = audit->auditor->run;
  size_t first = audit->count;
  for (struct actor *actor = run->actors; actor < run->actors + run->spec->mutators; actor++)
    for (struct node *node = actor->nodes; node; node = node->next)
      if (node->finalizable) keep(audit, node);
  for (size_t i = first; i < audit->count; i++)
    for (size_t slot = 0; slot < audit->reached[i]->shape.slots; slot++)
      keep(audit, audit->reached[i]->edges[slot]);
}

/* ---- Last, what no collection may take for dead ---- */

static bool is_strong(const struct audit *audit, const struct node *node) {
  return node && node->strong == audit->auditor->run->audits;
}

static void strengthen(struct audit *audit, struct handle handle) {
  if (!handle.node || is_strong(audit, handle.node)) return;
  handle.node->strong = audit->auditor->run->audits;
  audit->bytes += shadow_bytes(handle.node->shape);
  enqueue(audit, handle.node);
}

static void follow_edges(struct audit *audit, const struct node *node) {
  bool weak = node->shape.form == FORM_WEAK;
  for (size_t slot = weak; slot < node->shape.slots; slot += 1 + weak)
    if (!weak || is_strong(audit, node->edges[slot - 1]))
      strengthen(audit, (struct handle){.node = node->edges[slot]});
}

/* The plainest fixpoint, which has nothing in common with the library's. */
static void find_strong(struct audit *audit) {
  reach_roots(audit, strengthen, HOLD_BY_HANDLE);
  for (size_t done = 0; done < audit->count;) {
    while (done < audit->count) follow_edges(audit, audit->reached[done++]);
    for (size_t i = 0; i < done; i++)
      if (audit->reached[i]->shape.form == FORM_WEAK) follow_edges(audit, audit->reached[i]);
  }
}

void shadow_free_node(struct node *node) {
  free(node->outside);
  free(node);
}

/* A dead object may still be scanned, slots outside it included, until a full collection that began
 * after its death has ended. */
static bool is_needed(const struct run *run, const struct node *node) {
  return node->kept == run->audits ||
         (node->outside && run->full_collections < node->kept_after + 3);
}

static void sweep(struct actor *actor) {
  for (struct node **link = &actor->nodes, *node; (node = *link);) {
    if (is_needed(actor->run, node)) {
      link = &node->next;
    } else {
      *link = node->next;
      shadow_free_node(node);
    }
  }
}

void shadow_audit(struct actor *auditor) {
  struct run *run = auditor->run;
  if (shadow_has_failed(run)) return;
  run->audits++;
  run->full_collections = brg_heap_stats(run->heap).full_collections;
  struct audit kept = {.auditor = auditor}, strong = {.auditor = auditor};
  compare_all(&kept);
  keep_finalizable(&kept);
  find_strong(&strong);
  for (size_t i = 0; i < kept.count; i++) {
    kept.reached[i]->kept_after = run->full_collections;
    if (!is_strong(&strong, kept.reached[i])) kept.reached[i]->doubted = run->audits;
  }
  free(kept.reached);
  free(strong.reached);
  if (shadow_has_failed(run)) return;
  run->kept_objects = kept.count - (run->constant.node != NULL);
  run->strong_objects = strong.count - (run->constant.node != NULL);
  for (struct actor *actor = run->actors; actor < run->actors + run->spec->mutators; actor++) {
    sweep(actor);
    actor->must_shed = strong.bytes > run->spec->live_bytes;
  }
}
