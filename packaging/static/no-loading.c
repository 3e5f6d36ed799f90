/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A static glibc still loads shared libraries, which crash unless they are of the same glibc
 * version. This file keeps it from trying. The linker's --wrap redirects calls to it. */

#include <nss.h>
#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__wrap_dlopen (const char *path, int flags);
int __wrap_g_get_charset (const char **charset);
int __wrap_g_get_console_charset (const char **charset);

/* For GIO's modules and libdw's debuginfod client. Both do without. */
void *
__wrap_dlopen (const char *path, int flags)
{
  return NULL;
}

/* Text is always UTF-8. Other encodings need iconv's modules, and where glibc's locale files are
 * missing, GLib would print question marks. */
int
__wrap_g_get_charset (const char **charset)
{
  if (charset != NULL)
    *charset = "UTF-8";
  return 1;
}

int
__wrap_g_get_console_charset (const char **charset)
{
  return __wrap_g_get_charset (charset);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Users and groups come from the files in /etc, whatever modules nsswitch.conf names. */
__attribute__ ((constructor)) static void
use_no_name_service_modules (void)
{
  __nss_configure_lookup ("passwd", "files");
  __nss_configure_lookup ("group", "files");
  __nss_configure_lookup ("initgroups", "files");
}
