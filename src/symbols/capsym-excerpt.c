/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "symbols/capsym-excerpt-private.h"

#define NO_BUILD_ID "path-"
#define HASH_LENGTH 32

static const char *const prefixes[] = {
  [CAPSYM_EXCERPT_SOURCE] = "__embedded_source__/",
  [CAPSYM_EXCERPT_CODE] = "__embedded_code__/",
};

static char *
dup_hash (const char *text)
{
  char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);

  hash[HASH_LENGTH] = '\0';
  return hash;
}

static char *
dup_function_key (const CapsymFunction *function)
{
  const CapsymModule *module = function->module;

  if (module->build_id != NULL)
    return g_strdup_printf ("%" G_GINT64_MODIFIER "x", function->offset);

  /* Generated code has no lasting offsets, and a script has one for each line. */
  g_autofree char *name = dup_hash (function->name);

  if (module->kind == CAPSYM_MODULE_JIT)
    return g_steal_pointer (&name);

  /* A later bundling may take another file for the module, whose functions are then others. */
  return g_strdup_printf ("%s-%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x", name,
                          function->offset, function->size);
}

char *
capsym_excerpt_dup_name (CapsymExcerptKind kind, const CapsymFunction *function)
{
  const CapsymModule *module = function->module;
  g_autofree char *build = dup_hash (module->build_id != NULL ? module->build_id : module->path);
  g_autofree char *own = dup_function_key (function);

  return g_strconcat (prefixes[kind], module->build_id != NULL ? "" : NO_BUILD_ID, build, "/", own,
                      NULL);
}

gboolean
capsym_excerpt_name_lacks_build_id (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (prefixes); i++)
    if (g_str_has_prefix (name, prefixes[i]))
      return g_str_has_prefix (name + strlen (prefixes[i]), NO_BUILD_ID);
  return FALSE;
}

GBytes *
capsym_excerpt_read (CapsymCapture *capture, CapsymExcerptKind kind, const CapsymFunction *function,
                     GError **error)
{
  g_autofree char *name = capsym_excerpt_dup_name (kind, function);

  return capsym_capture_has_file (capture, name) ? capsym_capture_dup_file (capture, name, error)
                                                 : NULL;
}

guint
capsym_excerpt_count (const CapsymCapture *capture, CapsymExcerptKind kind)
{
  return capsym_embedded_count (capture->embedded, prefixes[kind]);
}
