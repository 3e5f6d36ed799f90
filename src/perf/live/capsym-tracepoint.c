/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/live/capsym-tracepoint-private.h"

#include "base/capsym-io-private.h"

#include <fcntl.h>
#include <sys/mount.h>

#define TRACEFS "/sys/kernel/tracing"

/* Where tracefs is not mounted, as in most containers, root gets a mount that no one else sees.
 * Returns a descriptor, or -1 with errno. */
static int
open_events_folder (void)
{
  const int fd = open (TRACEFS "/events", O_PATH | O_CLOEXEC);
  if (fd >= 0 || errno != ENOENT)
    return fd;

  capsym_autofd int context = fsopen ("tracefs", FSOPEN_CLOEXEC);
  if (context < 0 || fsconfig (context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) != 0)
    return -1;

  capsym_autofd int root = fsmount (context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
  return root >= 0 ? openat (root, "events", O_PATH | O_CLOEXEC) : -1;
}

gboolean
capsym_tracepoint_find (const char *system, const char *name, guint64 *id, GError **error)
{
  g_autofree char *path = g_strdup_printf ("./%s/%s/id", system, name);
  capsym_autofd int folder = open_events_folder ();
  capsym_autofd int fd = folder >= 0 ? openat (folder, path, O_RDONLY | O_CLOEXEC) : -1;
  char text[32] = "";

  if (fd >= 0 && read (fd, text, sizeof text - 1) > 0
      && g_ascii_string_to_unsigned (g_strstrip (text), 10, 0, G_MAXUINT64, id, NULL))
    return TRUE;

  if (errno == EACCES || errno == EPERM)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_PERMISSION_DENIED,
                 geteuid () != 0 ? _ ("Cannot look up the tracepoint %s:%s in %s; run as root")
                                 : _ ("Cannot look up the tracepoint %s:%s; mount tracefs at %s"),
                 system, name, TRACEFS);
  else if (folder < 0)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_SUPPORTED,
                 _ ("Cannot look up the tracepoint %s:%s, since this kernel has no tracefs at %s"),
                 system, name, TRACEFS);
  else
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 _ ("There is no tracepoint “%s:%s”; %s/available_events lists the tracepoints"),
                 system, name, TRACEFS);
  return FALSE;
}
