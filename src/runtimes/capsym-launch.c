/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtimes/capsym-launch-private.h"

#include "base/capsym-io-private.h"

#include <stdlib.h>

void
capsym_launch_prepend (CapsymLaunch *self, const char *variable, const char *value,
                       const char *separator)
{
  g_autofree char *joined
      = g_strjoin (separator, value, g_environ_getenv (self->environment, variable), NULL);

  self->environment = g_environ_setenv (self->environment, variable, joined, TRUE);
}

static char *
find_at (const CapsymLaunch *self, const char *path)
{
  g_autofree char *whole
      = g_path_is_absolute (path) ? g_strdup (path) : g_build_filename (self->folder, path, NULL);

  return g_file_test (whole, G_FILE_TEST_IS_REGULAR) && access (whole, X_OK) == 0
             ? realpath (whole, NULL)
             : NULL;
}

char *
capsym_launch_find_program (const CapsymLaunch *self, const char *name)
{
  if (strchr (name, '/') != NULL)
    return find_at (self, name);

  const char *search_path = g_environ_getenv (self->environment, "PATH");
  g_auto (GStrv) folders = g_strsplit (search_path != NULL ? search_path : "", ":", -1);
  char *found = NULL;

  for (char **folder = folders; found == NULL && *folder != NULL; folder++)
    {
      g_autofree char *path = g_build_filename (*folder, name, NULL);
      found = find_at (self, path);
    }
  return found;
}

char *
capsym_launch_read_beside (const char *program, const char *relative_path, const char *label)
{
  g_autofree char *folder = program != NULL ? g_path_get_dirname (program) : NULL;
  g_autofree char *text = folder != NULL ? capsym_read_text ("%s/%s", folder, relative_path) : NULL;
  const char *found = text != NULL ? strstr (text, label) : NULL;

  return found != NULL ? g_strdup (found + strlen (label)) : NULL;
}
