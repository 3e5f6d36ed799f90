/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The module that `capsym sysprof` preloads into Sysprof's window. */
#include "sysprof/capsym-sysprof.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>

#define REPLACEMENT __attribute__ ((visibility ("default")))

REPLACEMENT SysprofSource *
sysprof_symbols_source_new (void)
{
  return capsym_sysprof_source_new ();
}

REPLACEMENT int
g_application_run (GApplication *application, int argc, char **argv)
{
  __typeof__ (g_application_run) *run = dlsym (RTLD_NEXT, "g_application_run");

  /* Without this flag, a Sysprof that is already running would open the window, with its own
   * source. */
  g_application_set_flags (application,
                           g_application_get_flags (application) | G_APPLICATION_NON_UNIQUE);

  /* “Record Again” looks a saved capture's sources up by the names of their types. */
  g_type_ensure (CAPSYM_TYPE_SYSPROF_SOURCE);
  return run (application, argc, argv);
}

/* The command adds the module to the end of LD_PRELOAD, as /proc/self/fd/N. This removes that entry
 * and the descriptor, so that programs which Sysprof starts inherit neither. */
__attribute__ ((constructor)) static void
hide_from_children (void)
{
  const char *preload = g_getenv ("LD_PRELOAD");
  Dl_info module;
  guint64 fd;

  if (preload == NULL || !dladdr (hide_from_children, &module)
      || !g_str_has_suffix (preload, module.dli_fname))
    return;

  const gsize entry_start = strlen (preload) - strlen (module.dli_fname);
  g_autofree char *earlier = entry_start > 0 ? g_strndup (preload, entry_start - 1) : NULL;
  if (earlier != NULL)
    g_setenv ("LD_PRELOAD", earlier, TRUE);
  else
    g_unsetenv ("LD_PRELOAD");

  g_autofree char *name = g_path_get_basename (module.dli_fname);
  if (g_ascii_string_to_unsigned (name, 10, 0, G_MAXINT, &fd, NULL))
    fcntl ((int)fd, F_SETFD, FD_CLOEXEC);
}
