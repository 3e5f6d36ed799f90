/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/embed/capsym-source-access-private.h"

#include "base/capsym-io-private.h"
#include "files/capsym-root-private.h"

#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define NOBODY 65534
#define MAX_GROUPS 256

#ifdef SYS_setgroups32
#define SETGROUPS SYS_setgroups32
#else
#define SETGROUPS SYS_setgroups
#endif

typedef struct
{
  const char *root;
  const char *path;
  uid_t user;
  gid_t groups[MAX_GROUPS]; /* the first is the primary one */
  int n_groups;
} Attempt;

static void
find_groups (Attempt *attempt)
{
  struct passwd entry, *found = NULL;
  char strings[4096];

  attempt->n_groups = MAX_GROUPS;
  getpwuid_r (attempt->user, &entry, strings, sizeof strings, &found);
  if (found == NULL
      || getgrouplist (found->pw_name, found->pw_gid, attempt->groups, &attempt->n_groups) < 1)
    {
      attempt->groups[0] = NOBODY;
      attempt->n_groups = 1;
    }
}

/* The kernel decides, so folders on the way and ACLs count. These calls change only this thread,
 * which then ends; the C library's setgroups() would change all. */
static gpointer
open_as_user (gpointer data)
{
  const Attempt *attempt = data;

  if (syscall (SETGROUPS, attempt->n_groups, attempt->groups) != 0)
    return NULL;
  setfsgid (attempt->groups[0]);
  setfsuid (attempt->user);
  if ((gid_t)setfsgid (-1) != attempt->groups[0] || (uid_t)setfsuid (-1) != attempt->user)
    return NULL;
  return capsym_file_open_in (attempt->root, attempt->path, NULL);
}

static gboolean
can_open (const char *root, const char *path, uid_t user, const CapsymFile *file)
{
  Attempt attempt = { root, path, user != CAPSYM_UNKNOWN_USER ? user : NOBODY };
  const int was_dumpable = prctl (PR_GET_DUMPABLE);

  find_groups (&attempt);

  GThread *thread = g_thread_try_new ("capsym-access", open_as_user, &attempt, NULL);
  g_autoptr (CapsymFile) opened = thread != NULL ? g_thread_join (thread) : NULL;

  /* The kernel clears this for the whole process when a thread changes its user. */
  prctl (PR_SET_DUMPABLE, was_dumpable);
  return opened != NULL && capsym_is_same_file (&opened->status, &file->status);
}

CapsymFile *
capsym_source_open (const char *root, const char *path, const GArray *users, GError **error)
{
  g_autoptr (CapsymFile) file = capsym_file_open_in (root, path, NULL);

  for (guint i = 0; file != NULL && geteuid () == 0 && i < users->len; i++)
    {
      const uid_t user = g_array_index (users, uid_t, i);

      if (user == 0 || can_open (root, path, user, file))
        continue;
      if (user == CAPSYM_UNKNOWN_USER)
        g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                             _ ("it is not world-readable, and the program’s owner is not known"));
      else
        g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                     _ ("user %u, who owns the program or the capture, may not read it"), user);
      return NULL;
    }
  return g_steal_pointer (&file);
}
