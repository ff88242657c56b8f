/* `brigade run`: becomes a program that finds Brigade's libgc.so.1 before the system's. As it is
 * the same process, signals and the exit status need no passing on. */
#include "tools/command.h"

#include <argp.h>
#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/messages.h"
#include "tools/installation.h"

static void join_to_variable(const char *name, const char *first, const char *separator,
                             const char *second) {
  bool both = first && *first && second && *second;
  g_autofree char *value = g_strconcat(first ? first : "", both ? separator : "", second, NULL);
  g_setenv(name, value, true);
}

static bool is_elf(const char *path) {
  char magic[SELFMAG] = {0};
  FILE *file = fopen(path, "rbe");
  if (!file) return false;
  bool matches = fread(magic, SELFMAG, 1, file) == 1 && memcmp(magic, ELFMAG, SELFMAG) == 0;
  fclose(file);
  return matches;
}

/* There is no telling what a script will start, so only a binary is looked at. */
static void warn_unless_it_loads(const char *program, const char *library) {
  g_autofree char *path = g_find_program_in_path(program);
  g_autofree char *libraries = NULL;
  if (!path || !is_elf(path) ||
      !g_spawn_sync(NULL, (char *[]){"ldd", "--", path, NULL}, NULL,
                    G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &libraries, NULL,
                    NULL, NULL) ||
      strstr(libraries, library))
    return;
  if (strstr(libraries, "libgc.so.1"))
    complain("%s insists on another libgc.so.1, so it will not use Brigade", program);
  else
    complain("%s does not load libgc.so.1, so only programs that it starts can use Brigade",
             program);
}

static error_t parse(int key, char *argument, struct argp_state *state) {
  char ***command = state->input;
  switch (key) {
    case 'o': join_to_variable("BRIGADE_OPTIONS", getenv("BRIGADE_OPTIONS"), ",", argument); break;
    case ARGP_KEY_ARGS: *command = state->argv + state->next; break;
    case ARGP_KEY_NO_ARGS: argp_error(state, "name a program to run"); break;
    default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

int run_command(int argc, char **argv) {
  static const struct argp_option flags[] = {
      {"options", 'o', "TEXT", 0, "Add to BRIGADE_OPTIONS, such as log=on"},
      {0},
  };
  static const struct argp parser = {
      flags, parse, "[--] PROGRAM [ARGUMENT...]",
      "Runs a program that was linked with Boehm's libgc, and any that it starts, on Brigade."
      "\vExample: brigade run --options log=on -- guile program.scm"};
  char **command = NULL;
  argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &command);

  g_autofree char *folder = installed_libgc_folder();
  if (!folder) return EXIT_CANNOT_RUN;
  g_autofree char *library = g_build_filename(folder, "libgc.so.1", NULL);
  join_to_variable("LD_LIBRARY_PATH", folder, ":", getenv("LD_LIBRARY_PATH"));
  warn_unless_it_loads(command[0], library);
  execvp(command[0], command);
  return complain_of_exec(command[0], errno);
}
