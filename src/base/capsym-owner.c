/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/capsym-owner-private.h"

#include <fcntl.h>
#include <sys/stat.h>

void
capsym_give_to (int fd, uid_t uid, gid_t gid)
{
  if (fchown (fd, uid, gid) != 0)
    g_debug ("The output keeps its owner: %s", g_strerror (errno));
}

void
capsym_give_to_sudo_user (int fd)
{
  const char *uid_text = g_getenv ("SUDO_UID"), *gid_text = g_getenv ("SUDO_GID");
  guint64 uid, gid;

  if (geteuid () == 0 && uid_text != NULL && gid_text != NULL
      && g_ascii_string_to_unsigned (uid_text, 10, 0, G_MAXUINT32, &uid, NULL)
      && g_ascii_string_to_unsigned (gid_text, 10, 0, G_MAXUINT32, &gid, NULL))
    capsym_give_to (fd, uid, gid);
}

gboolean
capsym_make_folders (const char *path)
{
  g_auto (GStrv) names = g_strsplit (path, "/", -1);
  capsym_autofd int folder = open (*path == '/' ? "/" : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);

  for (char **name = names; folder >= 0 && *name != NULL; name++)
    {
      if (**name == '\0')
        continue;

      capsym_autofd int parent = folder;
      const gboolean is_new = mkdirat (parent, *name, 0777) == 0;
      const int cause = errno;

      /* A link that was put in a new folder's place must not lead the change of owner elsewhere. */
      folder = openat (parent, *name,
                       O_DIRECTORY | O_CLOEXEC | (is_new ? O_RDONLY | O_NOFOLLOW : O_PATH));
      if (folder >= 0 && is_new)
        capsym_give_to_sudo_user (folder);
      else if (folder < 0 && errno == ENOENT && !is_new)
        errno = cause;
    }
  return folder >= 0;
}
