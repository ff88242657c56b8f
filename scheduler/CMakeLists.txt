brigade_add_layer(brigade_scheduler
  batch.c bucket.c context.c fork.c graph.c inbox.c lock.c machine.c names.c parking.c platform.c
  pool.c range.c schedule.c support.c tracing.c worker.c
  policies/adaptive.c policies/choice.c policies/textbook.c)
