#include "tools/trace/session.h"

#include <inttypes.h>
#include <lttng/lttng.h>
#include <unistd.h>

#include "tools/trace/daemon.h"

/* A thread that dies while it writes an event spoils its sub-buffer. So they are many and small,
 * and a timer closes those that fill slowly. */
enum { SUB_BUFFERS = 32, SWITCH_INTERVAL_US = 250 * 1000 };

typedef struct lttng_handle Handle;
typedef struct lttng_channel Channel;
typedef struct lttng_event Event;
typedef struct lttng_session_descriptor Descriptor;
typedef struct lttng_destruction_handle Destruction;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Handle, lttng_destroy_handle)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Channel, lttng_channel_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Event, lttng_event_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Descriptor, lttng_session_descriptor_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Destruction, lttng_destruction_handle_destroy)

static struct lttng_domain user_space = {.type = LTTNG_DOMAIN_UST,
                                         .buf_type = LTTNG_BUFFER_PER_UID};

/* The older calls return a negated code on failure. */
static bool went_well(int result, const char *action) {
  return result >= 0 || complain("LTTng cannot %s: %s", action, lttng_strerror(result));
}

/* The newer ones return the code itself. */
static bool is_ok(enum lttng_error_code code, const char *action) {
  return code == LTTNG_OK || went_well(-(int)code, action);
}

static bool create(const struct session *session, const char *directory) {
  g_autoptr(Descriptor) descriptor =
      lttng_session_descriptor_local_create(session->name, directory);
  return is_ok(descriptor ? lttng_create_session_ext(descriptor) : LTTNG_ERR_INVALID,
               "create a session");
}

static bool enable_events(const struct session *session, uint64_t buffer_bytes) {
  g_autoptr(Handle) handle = lttng_create_handle(session->name, &user_space);
  g_autoptr(Channel) channel = lttng_channel_create(&user_space);
  g_autoptr(Event) event = lttng_event_create();
  if (!handle || !channel || !event) return is_ok(LTTNG_ERR_NOMEM, "describe the events");

  g_strlcpy(channel->name, "brigade", sizeof channel->name);
  channel->enabled = true;
  channel->attr.num_subbuf = SUB_BUFFERS;
  channel->attr.subbuf_size = buffer_bytes / SUB_BUFFERS;
  channel->attr.switch_timer_interval = SWITCH_INTERVAL_US;
  g_strlcpy(event->name, "brigade:*", sizeof event->name);
  event->type = LTTNG_EVENT_TRACEPOINT;
  event->loglevel = -1;
  g_autofree char *filter = g_strdup_printf("recording == %" PRIu64, session->number);
  return went_well(lttng_enable_channel(handle, channel), "make its buffers") &&
         went_well(lttng_enable_event_with_filter(handle, event, channel->name, filter),
                   "enable the events");
}

static bool destroy(const struct session *session) {
  g_autoptr(Destruction) destruction = NULL;
  enum lttng_error_code code = lttng_destroy_session_ext(session->name, &destruction);
  if (code == LTTNG_OK) {
    lttng_destruction_handle_wait_for_completion(destruction, -1);
    lttng_destruction_handle_get_result(destruction, &code);
  }
  return is_ok(code, "finish the session");
}

bool session_start(struct session *session, const struct recording *recording) {
  /* The process id alone would not be unique among containers. */
  session->number = (uint64_t)getpid() << 32 | g_random_int();
  g_snprintf(session->name, sizeof session->name, "brigade-%d-%08" PRIx32, getpid(),
             (uint32_t)session->number);
  g_autoptr(DaemonLock) lock = daemon_lock();
  if (!lock || !daemon_start_if_absent(lock)) return false;
  if (create(session, recording->directory)) {
    if (enable_events(session, recording->buffer_bytes) &&
        went_well(lttng_start_tracing(session->name), "start the session"))
      return true;
    destroy(session);
  }
  daemon_stop_if_ours_and_idle(lock);
  return false;
}

static uint64_t count_lost_events(const struct session *session) {
  g_autoptr(Handle) handle = lttng_create_handle(session->name, &user_space);
  g_autofree struct lttng_channel *channels = NULL;
  uint64_t lost = 0;
  if (lttng_list_channels(handle, &channels) > 0)
    lttng_channel_get_discarded_event_count(channels, &lost);
  return lost;
}

bool session_finish(const struct session *session, uint64_t *lost_events) {
  /* Stopping closes the last sub-buffers; the count of lost events is as of the last one read. */
  lttng_stop_tracing_no_wait(session->name);
  while (lttng_data_pending(session->name) > 0) g_usleep(G_USEC_PER_SEC / 200);
  *lost_events = count_lost_events(session);
  bool finished = destroy(session);
  g_autoptr(DaemonLock) lock = daemon_lock();
  if (lock) daemon_stop_if_ours_and_idle(lock);
  return finished;
}
