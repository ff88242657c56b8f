#include "tools/installation.h"

#include <glib.h>
#include <stdlib.h>

static char *under_prefix(const char *folder, const char *name) {
  g_autoptr(GError) error = NULL;
  g_autofree char *command = g_file_read_link("/proc/self/exe", &error);
  if (!command) {
    g_printerr("brigade: cannot tell where it is installed: %s\n", error->message);
    exit(EXIT_FAILURE);
  }
  g_autofree char *bin = g_path_get_dirname(command);
  g_autofree char *prefix = g_path_get_dirname(bin);
  return g_build_filename(prefix, folder, name, NULL);
}

char *installed_part(const char *name) { return under_prefix("libexec/brigade", name); }
char *installed_library(const char *name) { return under_prefix(BRIGADE_LIBDIR, name); }
