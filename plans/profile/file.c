#include "plans/profile/file.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plans/profile/report.h"
#include "scheduler/support.h"

/* With room for suffixes, so that it is the system that refuses a long path. */
struct path {
  char text[PATH_MAX + 64];
};

/* A device, a pipe or a link must not be replaced. */
static bool is_written_in_place(const char *path) {
  struct stat status;
  return lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

/* Neither a forked child nor a second heap overwrites the first one's file. */
static void name_own_file(const struct brg_profile *profile, struct path *path) {
  const char *whole = profile->path, *mark = strstr(strrchr(whole, '/'), "%p");
  char *text = path->text;
  int length;
  if (mark)
    length = snprintf(text, PATH_MAX, "%.*s%d%s", (int)(mark - whole), whole, getpid(), mark + 2);
  else if (getpid() != profile->creator)
    length = snprintf(text, PATH_MAX, "%s.%d", whole, getpid());
  else
    length = snprintf(text, PATH_MAX, "%s", whole);
  if (profile->ordinal > 1 && length < PATH_MAX)
    (void)snprintf(text + length, sizeof path->text - PATH_MAX, "-%u", profile->ordinal);
}

static bool can_write(char *path) {
  struct stat status;
  if (path[strlen(path) - 1] == '/' || (stat(path, &status) == 0 && S_ISDIR(status.st_mode))) {
    errno = EISDIR;
    return false;
  }
  if (access(path, F_OK) == 0 && is_written_in_place(path)) return access(path, W_OK) == 0;
  return errno != ENOTDIR && access(dirname(path), W_OK | X_OK) == 0;
}

enum brg_status brg_profile_choose_file(struct brg_profile *profile, const char *path,
                                        struct brg_error *error) {
  /* The program may change its directory before it reports. */
  struct path whole = {""};
  bool relative = path[0] != '/';
  errno = 0;
  if ((!relative || getcwd(whole.text, PATH_MAX)) &&
      asprintf(&profile->path, "%s%s%s", whole.text, relative ? "/" : "", path) >= 0) {
    name_own_file(profile, &whole);
    if (can_write(whole.text)) return BRG_OK;
  }
  return brg_fail(error, BRG_INVALID, "option profile: cannot write %.128s: %m", path);
}

static bool write_to(struct brg_profile *profile, const char *path, const char *occasion) {
  FILE *file = fopen(path, "we");
  if (!file) return false;
  bool written = brg_profile_print(profile, occasion, file) && !ferror(file);
  int cause = errno;
  if (fclose(file) != 0) return false;
  errno = cause;
  return written;
}

static bool replace(struct brg_profile *profile, const char *path, const char *occasion) {
  struct path draft;
  (void)snprintf(draft.text, sizeof draft.text, "%.*s.%u.part", PATH_MAX, path, brg_thread_id());
  if (write_to(profile, draft.text, occasion) && rename(draft.text, path) == 0) return true;
  int cause = errno;
  unlink(draft.text);
  errno = cause;
  return false;
}

enum brg_status brg_profile_save(struct brg_profile *profile, const char *path,
                                 const char *occasion, struct brg_error *error) {
  struct path own;
  name_own_file(profile, &own);
  if (!path) path = own.text;
  brg_lock(&profile->writing);
  bool saved = (is_written_in_place(path) ? write_to : replace)(profile, path, occasion);
  brg_unlock(&profile->writing);
  if (saved) return BRG_OK;
  return brg_fail(error, errno == ENOMEM ? BRG_NO_MEMORY : BRG_INVALID,
                  "cannot write the profile %.128s: %m", path);
}
