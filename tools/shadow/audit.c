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

static void reach(struct audit *audit, struct handle handle) {
  struct run *run = audit->auditor->run;
  struct node *node = handle.node;
  bool seen = node && node->audit == run->audits;
  if ((!seen && !shadow_check(audit->auditor, handle)) || !node) return;
  if (node->address != handle.object && (seen || !(run->spec->allows & BRG_MOVING)))
    shadow_fail(run, "object %" PRIu64 " %s %p and %p", node->id,
                seen ? "is at both" : "may not move, but has been at", (void *)node->address,
                (void *)handle.object);
  if (seen) return;
  node->address = handle.object;
  node->audit = run->audits;
  node->reached_after = run->full_collections;
  audit->bytes += shadow_bytes(node->shape);
  enqueue(audit, node);
}

static void reach_roots(struct audit *audit) {
  struct run *run = audit->auditor->run;
  for (size_t i = 0; i < ROOTS; i++) reach(audit, run->shared[i]);
  for (struct actor *actor = run->actors; actor < run->actors + run->spec->mutators; actor++) {
    for (size_t i = 0; i < ROOTS; i++) reach(audit, actor->roots[i]);
    reach(audit, actor->held);
  }
}

void shadow_free_node(struct node *node) {
  free(node->outside);
  free(node);
}

/* A dead object may still be scanned, slots outside it included, until a full collection that began
 * after its death has ended. */
static bool is_needed(const struct run *run, const struct node *node) {
  return node->audit == run->audits ||
         (node->outside && run->full_collections < node->reached_after + 3);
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
  struct audit audit = {.auditor = auditor};
  reach_roots(&audit);
  for (size_t i = 0; i < audit.count && !shadow_has_failed(run); i++) {
    struct node *node = audit.reached[i];
    for (size_t slot = 0; slot < node->shape.slots; slot++)
      reach(&audit, shadow_load(auditor, (struct handle){node->address, node}, slot));
  }
  free(audit.reached);
  if (shadow_has_failed(run)) return;
  run->reachable_objects = audit.count;
  for (struct actor *actor = run->actors; actor < run->actors + run->spec->mutators; actor++) {
    sweep(actor);
    actor->must_shed = audit.bytes > run->spec->live_bytes;
  }
}
