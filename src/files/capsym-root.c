/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-root-private.h"

#include <fcntl.h>
#include <limits.h>

int
capsym_root_open (const char *path)
{
  return open (path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int
capsym_root_open_for_pid (gint32 pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/root", pid);
  return capsym_root_open (path);
}

/* Paths are resolved here, one component at a time, because openat2() is missing from the older
 * kernels of embedded devices, and is refused in many containers. */
typedef struct
{
  GArray *folders; /* the descriptors from the root down to where the walk is */
  char *rest;
  guint n_links;
} Walk;

static void
close_folder (gpointer fd)
{
  capsym_close (fd);
}

static gboolean
follow_link (Walk *walk, int link_fd)
{
  char target[PATH_MAX];
  const gssize length = readlinkat (link_fd, "", target, sizeof target - 1);

  if (length < 0)
    return FALSE;
  if (++walk->n_links > CAPSYM_MAX_SYMLINKS)
    {
      errno = ELOOP;
      return FALSE;
    }
  target[length] = '\0';
  if (*target == '/')
    g_array_set_size (walk->folders, 1);

  g_autofree char *rest = walk->rest;
  walk->rest = g_strconcat (target, rest, NULL);
  return TRUE;
}

static gboolean
step (Walk *walk)
{
  const char *start = walk->rest + strspn (walk->rest, "/");
  g_autofree char *name = g_strndup (start, strcspn (start, "/"));
  const guint depth = walk->folders->len;
  struct stat status;

  memmove (walk->rest, start + strlen (name), strlen (start + strlen (name)) + 1);
  if (*name == '\0' || g_str_equal (name, "."))
    return TRUE;
  if (g_str_equal (name, ".."))
    {
      g_array_set_size (walk->folders, MAX (depth - 1, 1));
      return TRUE;
    }

  capsym_autofd int fd = openat (g_array_index (walk->folders, int, depth - 1), name,
                                 O_PATH | O_NOFOLLOW | O_CLOEXEC);
  if (fd < 0 || fstat (fd, &status) != 0)
    return FALSE;
  if (S_ISLNK (status.st_mode))
    return follow_link (walk, fd);
  g_array_append_val (walk->folders, fd);
  fd = -1;
  return TRUE;
}

int
capsym_root_locate (int root_fd, const char *path)
{
  const int own_root_fd = fcntl (root_fd, F_DUPFD_CLOEXEC, 3);
  if (own_root_fd < 0)
    return -1;

  Walk walk = { g_array_new (FALSE, FALSE, sizeof (int)), g_strdup (path) };
  gboolean found = TRUE;
  g_array_set_clear_func (walk.folders, close_folder);
  g_array_append_val (walk.folders, own_root_fd);
  while (found && *walk.rest != '\0')
    found = step (&walk);

  const int fd
      = found ? g_steal_fd (&g_array_index (walk.folders, int, walk.folders->len - 1)) : -1;
  const int saved_errno = errno;
  g_array_unref (walk.folders);
  g_free (walk.rest);
  errno = saved_errno;
  return fd;
}

static CapsymFile *
open_file (int root_fd, const char *path, const char *shown_path, GError **error)
{
  capsym_autofd int path_fd = root_fd >= 0 ? capsym_root_locate (root_fd, path) : -1;
  if (path_fd < 0)
    {
      capsym_set_errno_clause (error, errno);
      return NULL;
    }
  return capsym_file_open_located (path_fd, shown_path, error);
}

CapsymFile *
capsym_root_open_file (int root_fd, const char *path, GError **error)
{
  return open_file (root_fd, path, path, error);
}

CapsymFile *
capsym_file_open_in (const char *root, const char *path, GError **error)
{
  g_autofree char *shown_path = g_build_filename (root, path, NULL);
  capsym_autofd int root_fd = capsym_root_open (root);
  return open_file (root_fd, path, shown_path, error);
}
