/* The subcommands of `brigade`. Each lives in its own folder, parses its arguments with argp, and
 * returns the exit status. argv[0] is "brigade NAME". */
#pragma once

/* clang-format off */
#define BRIGADE_COMMANDS(COMMAND) \
  COMMAND(bench, "measure Brigade beside Boehm and its targets") \
  COMMAND(run, "run a program that uses libgc on Brigade") \
  COMMAND(options, "list the options of a heap") \
  COMMAND(trace, "record a program's collections, with LTTng or bpftrace") \
  COMMAND(timeline, "explain the pauses in a recording") \
  COMMAND(profile, "say which call stacks held the memory at the peak") \
  COMMAND(stress, "check and compare scheduling policies on real threads") \
  COMMAND(sim, "check and compare them on simulated cores") \
  /* in the order of the help */
/* clang-format on */

#define BRIGADE_DECLARE_COMMAND(name, summary) int name##_command(int argc, char **argv);
BRIGADE_COMMANDS(BRIGADE_DECLARE_COMMAND)
