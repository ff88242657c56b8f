/* `brigade sim`: times the scheduler on simulated cores, or explores its interleavings. */
#include <inttypes.h>
#include <malloc.h>

#include "tools/common/messages.h"
#include "tools/sim/interleaving.h"
#include "tools/trial/combinations.h"
#include "tools/trial/compare.h"
#include "tools/trial/draw.h"
#include "tools/trial/failure.h"

enum { EXPLORE = 1024, EXHAUSTIVE, PROGRESS_EVERY = 1024 };

struct mode {
  uint64_t random_schedules;
  bool exhaustive;
  unsigned preemptions;
};

static error_t parse_option(int key, char *text, struct argp_state *state) {
  struct mode *mode = state->input;
  if (key == EXPLORE)
    *mode = (struct mode){count_argument(state, "--explore", text, 1, INT64_MAX)};
  else if (key == EXHAUSTIVE)
    *mode = (struct mode){0, true, (unsigned)count_argument(state, "--exhaustive", text, 0, 9)};
  else
    return ARGP_ERR_UNKNOWN;
  return 0;
}

static const struct argp argp = {
    (const struct argp_option[]){
        {"explore", EXPLORE, "SCHEDULES", 0,
         "Check random interleavings, drawing the graphs, policies and flags not given"},
        {"exhaustive", EXHAUSTIVE, "PREEMPTIONS", 0,
         "Check every interleaving of small graphs that has at most so many preemptions"},
        {0}},
    parse_option, NULL,
    "Runs the scheduler's own sources in virtual time, and compares policies on each GRAPH: a "
    "scenario, a JSON file or the folder of a trace. By default, on all the scenarios."
    "\vExamples:\n"
    "  brigade sim wide --cores 1,4,16,64 --policy all --html plots.html\n"
    "  brigade sim --explore 20000 --policy ./mine.so"};

static void count_schedule(uint64_t *schedules) {
  failure_set_progress(" in schedule %" PRIu64, ++*schedules);
  if (*schedules % PROGRESS_EVERY == 0) show_progress("%" PRIu64 " schedules", *schedules);
}

static uint64_t explore_randomly(struct request *request, uint64_t wanted) {
  g_autoptr(GArray) candidates = request_trials(request, NO_SCENARIOS, "all");
  interleave_randomly();
  uint64_t schedules = 0;
  for (uint64_t seed = request->settings.seed; schedules < wanted; seed++) {
    count_schedule(&schedules);
    failure_set_replay(" --explore 1 --seed %" PRIu64, seed);
    draw_graph_and_run(draw_trial(request, candidates, seed, DRAW_SMALL), DRAW_SMALL);
  }
  return schedules;
}

/* Fewer preemptions first, so that a failure comes in its simplest form. */
static uint64_t explore_exhaustively(struct request *request, unsigned most_preemptions) {
  g_autoptr(GArray) trials = request_trials(request, EXHAUSTIBLE_SCENARIOS, "wake-one");
  uint64_t schedules = 0;
  for (unsigned preemptions = 0; preemptions <= most_preemptions; preemptions++) {
    failure_set_replay(" --exhaustive %u", preemptions);
    for (guint i = 0; i < trials->len; i++) {
      struct trial trial = g_array_index(trials, struct trial, i);
      /* Guests leave before the last round. */
      if (!trial.settings.rounds) trial.settings.rounds = trial.settings.guests ? 2 : 1;
      interleave_exhaustively(preemptions);
      do {
        count_schedule(&schedules);
        trial_run(&trial);
      } while (interleave_next());
    }
  }
  return schedules;
}

int main(int argc, char **argv) {
  struct request request = {.simulated = true};
  struct mode mode = {0};
  /* Each schedule frees all that it took; returning that to the kernel would triple its cost. */
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  request_parse(&request, &argp, &mode, argc, argv);
  if (mode.exhaustive || mode.random_schedules) {
    request_refuse_reports(&request);
    uint64_t schedules = mode.exhaustive ? explore_exhaustively(&request, mode.preemptions)
                                         : explore_randomly(&request, mode.random_schedules);
    print_verdict(&request, json_pack("{s:I}", "schedules", (json_int_t)schedules),
                  "Every check held in %" PRIu64 " schedules.\n", schedules);
  } else {
    compare(&request);
  }
  request_destroy(&request);
  return 0;
}
