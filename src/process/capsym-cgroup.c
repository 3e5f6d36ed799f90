/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "process/capsym-cgroup-private.h"

#include "base/capsym-io-private.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>

/* What a name is appended to: nothing, or where perf_event's hierarchy is mounted with cgroup v1,
 * with v2, and with both. */
static const char *const roots[]
    = { "", "/sys/fs/cgroup/perf_event/", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/" };

static gboolean
is_cgroup (int fd)
{
  struct statfs system;
  return fstatfs (fd, &system) == 0
         && (system.f_type == CGROUP2_SUPER_MAGIC || system.f_type == CGROUP_SUPER_MAGIC);
}

CapsymCgroup *
capsym_cgroup_open (const char *name, GError **error)
{
  for (gsize i = 0; i < G_N_ELEMENTS (roots) && *name != '\0'; i++)
    {
      g_autofree char *path = g_strconcat (roots[i], name, NULL);
      capsym_autofd int fd = open (path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

      if (fd >= 0 && is_cgroup (fd))
        return g_memdup2 (&(CapsymCgroup){ g_canonicalize_filename (path, NULL), g_steal_fd (&fd) },
                          sizeof (CapsymCgroup));
    }

  g_autofree char *shown = g_filename_display_name (name);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
               _ ("There is no cgroup “%s”; to find a process’s cgroup, see the path after “0::” "
                  "in /proc/PID/cgroup"),
               shown);
  return NULL;
}

void
capsym_cgroup_free (CapsymCgroup *self)
{
  capsym_close (&self->fd);
  g_free (self->path);
  g_free (self);
}

static void
add_members (GArray *pids, const char *path)
{
  g_autofree char *text = capsym_read_text ("%s/cgroup.procs", path);

  for (char *at = text, *end; at != NULL; at = end != at ? end : NULL)
    {
      /* A process of another pid namespace is listed as 0. */
      const gint32 pid = (gint32)g_ascii_strtoll (at, &end, 10);
      if (pid > 0)
        g_array_append_val (pids, pid);
    }
}

GArray *
capsym_cgroup_list_processes (const CapsymCgroup *self)
{
  GArray *pids = g_array_new (FALSE, FALSE, sizeof (gint32));
  g_autoptr (GPtrArray) groups = g_ptr_array_new_with_free_func (g_free);

  g_ptr_array_add (groups, g_strdup (self->path));
  for (guint i = 0; i < groups->len; i++)
    {
      g_autoptr (GDir) folder = g_dir_open (groups->pdata[i], 0, NULL);

      if (folder != NULL)
        add_members (pids, groups->pdata[i]);
      for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;)
        g_ptr_array_add (groups, g_build_filename (groups->pdata[i], name, NULL));
    }
  return pids;
}

gboolean
capsym_cgroup_is_removed (const CapsymCgroup *self)
{
  return faccessat (self->fd, "cgroup.procs", F_OK, 0) != 0;
}
