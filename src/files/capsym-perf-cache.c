/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-perf-cache-private.h"

char *
capsym_perf_cache_dup_entry (const char *build_id)
{
  /* The id comes from a capture, and must not lead out of the cache. */
  if (strlen (build_id) < 2 || build_id[strspn (build_id, "0123456789abcdef")] != '\0')
    return NULL;

  const char *given = g_getenv ("PERF_BUILDID_DIR");
  g_autofree char *cache = given != NULL ? g_canonicalize_filename (given, NULL)
                                         : g_build_filename (g_get_home_dir (), ".debug", NULL);
  return g_strdup_printf ("%s/.build-id/%.2s/%s", cache, build_id, build_id + 2);
}
