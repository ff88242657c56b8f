/* `brigade stress` and `brigade sim`. Each is a program of its own, since each builds the scheduler
 * on another platform. */
#include "tools/command.h"

#include <errno.h>
#include <unistd.h>

#include "tools/common/messages.h"
#include "tools/installation.h"

static int launch(const char *part, char **argv) {
  g_autofree char *path = installed_part(part);
  execv(path, argv);
  return complain_of_exec(path, errno);
}

int stress_command(int argc, char **argv) {
  (void)argc;
  return launch("stress", argv);
}

int sim_command(int argc, char **argv) {
  (void)argc;
  return launch("sim", argv);
}
