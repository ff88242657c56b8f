#include "tools/installation.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/common/messages.h"

static char *under_prefix(const char *folder, const char *name) {
  g_autoptr(GError) error = NULL;
  g_autofree char *command = g_file_read_link("/proc/self/exe", &error);
  if (!command) {
    complain("cannot tell where it is installed: %s", error->message);
    exit(EXIT_FAILURE);
  }
  g_autofree char *bin = g_path_get_dirname(command);
  g_autofree char *prefix = g_path_get_dirname(bin);
  return g_build_filename(prefix, folder, name, NULL);
}

char *installed_part(const char *name) { return under_prefix("libexec/brigade", name); }
char *installed_library(const char *name) { return under_prefix(BRIGADE_LIBDIR, name); }

char *installed_libgc_folder(void) {
  g_autofree char *folder = installed_library("brigade");
  g_autofree char *library = g_build_filename(folder, "libgc.so.1", NULL);
  if (access(library, R_OK) == 0 && !strpbrk(folder, ":;")) return g_steal_pointer(&folder);
  complain("%s is missing, or has ':' or ';' in its path", library);
  return NULL;
}
