/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-annotator-private.h"

#include "base/capsym-io-private.h"
#include "base/capsym-text-private.h"

#define TAB_WIDTH 8

void
capsym_annotator_count (const CapsymAnnotator *self, CapsymGroupWeight *weight,
                        const CapsymHit *hit, gboolean is_self)
{
  const guint64 own = capsym_stacks_get_stack (self->stacks, hit->stack)->weight;

  if (weight->last_stack != hit->stack + 1)
    capsym_weight_add (&weight->total_weight, own);
  if (is_self && hit->is_leaf)
    capsym_weight_add (&weight->self_weight, own);
  weight->last_stack = hit->stack + 1;
}

static char *
dup_shown_text (const char *text)
{
  g_autoptr (GString) spaced = g_string_new (NULL);

  for (; *text != '\0'; text++)
    do
      g_string_append_c (spaced, *text == '\t' ? ' ' : *text);
    while (*text == '\t' && spaced->len % TAB_WIDTH != 0);
  return capsym_text_dup_printable (spaced->str);
}

CapsymAnnotationRow *
capsym_annotator_add_row (CapsymAnnotator *self, const char *name, const CapsymLine *line,
                          const char *text, const CapsymGroupWeight *weight)
{
  CapsymAnnotationRow *row = g_object_new (CAPSYM_TYPE_ANNOTATION_ROW, NULL);

  row->entry = capsym_entry_new (name, self->module, weight != NULL ? weight->self_weight : 0,
                                 weight != NULL ? weight->total_weight : 0);
  row->text = text != NULL ? dup_shown_text (text) : NULL;
  capsym_entry_set_source (row->entry, line);
  g_ptr_array_add (self->rows, row);
  return row;
}

void
capsym_annotator_warn (CapsymAnnotator *self, const char *format, ...)
{
  va_list args;

  va_start (args, format);
  g_autofree char *raw = g_strdup_vprintf (format, args);
  va_end (args);

  g_autofree char *warning = capsym_text_dup_printable (raw);

  if (!g_ptr_array_find_with_equal_func (self->warnings, warning, g_str_equal, NULL))
    g_ptr_array_add (self->warnings, g_steal_pointer (&warning));
}

void
capsym_annotator_read_texts (CapsymAnnotator *self)
{
  for (guint i = 0; i < self->functions->len; i++)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (GBytes) excerpt = capsym_excerpt_read (self->capture, CAPSYM_EXCERPT_SOURCE,
                                                        self->functions->pdata[i], &error);

      if (excerpt != NULL)
        capsym_source_excerpt_parse (excerpt, self->texts, &error);
      if (error != NULL)
        capsym_annotator_warn (self, "%s", error->message);
    }
}

static CapsymSourceText *
read_source_file (const char *path)
{
  struct stat status;

  if (stat (path, &status) != 0 || !S_ISREG (status.st_mode)
      || (guint64)status.st_size > CAPSYM_MAX_SOURCE_FILE_SIZE)
    return NULL;

  g_autoptr (GBytes) bytes = capsym_read_file (path, NULL);

  return bytes != NULL ? capsym_source_text_new_for_file (bytes, CAPSYM_SOURCE_UNCHECKED) : NULL;
}

/* For `/build/src/a.c` it tries `build/src/a.c`, `src/a.c` and `a.c` in each folder. The path is
 * the capture's, so its `..` must not lead out of them. */
static CapsymSourceText *
search_source_dirs (CapsymAnnotator *self, const char *path)
{
  g_autofree char *canonical = g_canonicalize_filename (path, "/");

  for (const char *tail = canonical; self->source_dirs != NULL && tail != NULL;
       tail = strchr (tail + 1, '/'))
    for (guint i = 0; self->source_dirs[i] != NULL; i++)
      {
        g_autofree char *candidate = g_build_filename (self->source_dirs[i], tail, NULL);
        CapsymSourceText *text = read_source_file (candidate);

        if (text == NULL)
          continue;
        capsym_annotator_warn (self,
                               _ ("Showing “%s”, but capsym cannot verify that the recorded "
                                  "program was built from this version of it"),
                               candidate);
        g_ptr_array_add (self->own_texts, text);
        return text;
      }
  return NULL;
}

const CapsymSourceText *
capsym_annotator_find_text (CapsymAnnotator *self, const char *path)
{
  if (path == NULL)
    return NULL;
  if (g_hash_table_contains (self->shown, path))
    return g_hash_table_lookup (self->shown, path);

  CapsymSourceText *text = g_hash_table_lookup (self->texts, path);

  if (text == NULL)
    text = search_source_dirs (self, path);
  else if (g_str_equal (text->check, CAPSYM_SOURCE_NEWER))
    capsym_annotator_warn (
        self, _ ("“%s” was newer than the program that ran, so its lines may not match"), path);
  else if (g_str_equal (text->check, CAPSYM_SOURCE_UNCHECKED))
    capsym_annotator_warn (self,
                           _ ("Showing “%s”, but capsym cannot verify that the recorded program "
                              "was built from this version of it"),
                           path);
  g_hash_table_insert (self->shown, g_strdup (path), text);
  return text;
}
