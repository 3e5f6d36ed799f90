/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the stack frames of the functions that match a name, and has their rows made. */
#include "profile/capsym-annotator-private.h"

#include "base/capsym-text-private.h"
#include "profile/capsym-lookup-private.h"
#include "profile/capsym-stable-name-private.h"

struct _CapsymAnnotation
{
  GObject parent_instance;
  CapsymEntry *entry;
  guint64 profile_total;
  GPtrArray *rows;
  GPtrArray *warnings;
};

G_DEFINE_FINAL_TYPE (CapsymAnnotation, capsym_annotation, G_TYPE_OBJECT)

static void
capsym_annotation_init (CapsymAnnotation *self)
{
  self->rows = g_ptr_array_new_with_free_func (g_object_unref);
  self->warnings = g_ptr_array_new_null_terminated (1, g_free, TRUE);
}

static void
capsym_annotation_finalize (GObject *object)
{
  CapsymAnnotation *self = CAPSYM_ANNOTATION (object);

  g_clear_object (&self->entry);
  g_ptr_array_unref (self->rows);
  g_ptr_array_unref (self->warnings);
  G_OBJECT_CLASS (capsym_annotation_parent_class)->finalize (object);
}

static void
capsym_annotation_class_init (CapsymAnnotationClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_annotation_finalize;
}

CapsymEntry *
capsym_annotation_get_entry (CapsymAnnotation *self)
{
  g_return_val_if_fail (CAPSYM_IS_ANNOTATION (self), NULL);
  return self->entry;
}

guint64
capsym_annotation_get_profile_total (CapsymAnnotation *self)
{
  g_return_val_if_fail (CAPSYM_IS_ANNOTATION (self), 0);
  return self->profile_total;
}

GPtrArray *
capsym_annotation_list_rows (CapsymAnnotation *self)
{
  g_return_val_if_fail (CAPSYM_IS_ANNOTATION (self), NULL);

  GPtrArray *rows = g_ptr_array_new_full (self->rows->len, g_object_unref);

  for (guint i = 0; i < self->rows->len; i++)
    g_ptr_array_add (rows, g_object_ref (self->rows->pdata[i]));
  return rows;
}

char **
capsym_annotation_dup_warnings (CapsymAnnotation *self)
{
  g_return_val_if_fail (CAPSYM_IS_ANNOTATION (self), NULL);
  return g_strdupv ((char **)self->warnings->pdata);
}

/* A frame is in one of these for its function, and one for each inlined call, if they match. */
typedef struct
{
  CapsymAnnotator *annotator;
  const CapsymLine *own_line;
} Match;

typedef struct
{
  CapsymAnnotator model; /* what all annotators share */
  const char *wanted;
  GHashTable *stable_names; /* by a name's address; NULL if it does not match */
  GHashTable *by_key;
  GPtrArray *annotators;
} Search;

static void
free_annotator (gpointer data)
{
  CapsymAnnotator *self = data;

  g_free (self->name);
  g_array_unref (self->hits);
  g_ptr_array_unref (self->functions);
  g_hash_table_unref (self->texts);
  g_hash_table_unref (self->shown);
  g_ptr_array_unref (self->own_texts);
  g_free (self);
}

/* Two builds of one path, as in a merged capture, are kept apart. */
static CapsymAnnotator *
find_annotator (Search *search, const char *name, const CapsymModule *module)
{
  g_autofree char *key = module->build_id != NULL ? g_strjoin ("\n", name, module->build_id, NULL)
                         : module->kind != CAPSYM_MODULE_USER
                             ? g_strjoin ("\n", name, "", module->path, NULL)
                             : g_strdup_printf ("%s\n%p", name, (const void *)module);
  CapsymAnnotator *self = g_hash_table_lookup (search->by_key, key);

  if (self != NULL)
    return self;
  self = g_memdup2 (&search->model, sizeof *self);
  self->name = g_strdup (name);
  self->module = module;
  self->hits = g_array_new (FALSE, FALSE, sizeof (CapsymHit));
  self->functions = g_ptr_array_new ();
  self->texts = capsym_source_texts_new ();
  self->shown = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->own_texts = g_ptr_array_new_with_free_func ((GDestroyNotify)capsym_source_text_free);
  g_ptr_array_add (search->annotators, self);
  g_hash_table_insert (search->by_key, g_steal_pointer (&key), self);
  return self;
}

static const char *
match_name (Search *search, const char *name, const CapsymModule *module)
{
  gpointer known;

  if (g_hash_table_lookup_extended (search->stable_names, name, NULL, &known))
    return known;

  char *stable = capsym_name_is_placeholder (name) ? g_strdup (name)
                                                   : capsym_function_dup_stable_name (name, module);

  if (!capsym_name_matches (name, search->wanted) && !capsym_name_matches (stable, search->wanted))
    g_clear_pointer (&stable, g_free);
  g_hash_table_insert (search->stable_names, (gpointer)name, stable);
  return stable;
}

/* Of a function that is inlined into itself, the outermost call counts. */
static void
add_matches (Search *search, const CapsymLocation *location, GArray *matches)
{
  const CapsymFunction *function = location->function;
  const CapsymLine *line = location->line;
  const guint first = matches->len;

  do
    {
      const char *name
          = match_name (search, capsym_line_get_name (line, function), function->module);
      guint i = first;

      if (name == NULL)
        continue;

      const Match match = { find_annotator (search, name, function->module), line };

      while (i < matches->len && g_array_index (matches, Match, i).annotator != match.annotator)
        i++;
      g_array_index (g_array_set_size (matches, MAX (i + 1, matches->len)), Match, i) = match;
      if (!g_ptr_array_find (match.annotator->functions, function, NULL))
        g_ptr_array_add (match.annotator->functions, (gpointer)function);
    }
  while (line != NULL && (line = line->caller) != NULL);
}

static void
find_hits (Search *search)
{
  const CapsymStacks *stacks = search->model.stacks;
  g_autoptr (GArray) matches = g_array_new (FALSE, FALSE, sizeof (Match));
  g_autofree guint *first_matches = g_new0 (guint, stacks->frames->len + 1);

  for (guint i = 0; i < stacks->frames->len; i++)
    {
      add_matches (search, &capsym_stacks_get_frame (stacks, i)->location, matches);
      first_matches[i + 1] = matches->len;
    }
  for (guint i = 0; i < stacks->stacks->len; i++)
    {
      const CapsymStack *stack = capsym_stacks_get_stack (stacks, i);

      for (guint depth = 0; depth < stack->depth; depth++)
        for (guint frame = stack->frames[depth], n = first_matches[frame];
             n < first_matches[frame + 1]; n++)
          {
            const Match *match = &g_array_index (matches, Match, n);
            const CapsymHit hit = { &capsym_stacks_get_frame (stacks, frame)->location,
                                    match->own_line, i, depth + 1 == stack->depth };

            g_array_append_val (match->annotator->hits, hit);
          }
    }
}

static CapsymAnnotation *
annotate (CapsymAnnotator *annotator, CapsymAnnotationView view)
{
  CapsymAnnotation *self = g_object_new (CAPSYM_TYPE_ANNOTATION, NULL);
  CapsymGroupWeight weight = { 0 };

  for (guint i = 0; i < annotator->hits->len; i++)
    capsym_annotator_count (annotator, &weight, &g_array_index (annotator->hits, CapsymHit, i),
                            TRUE);
  self->entry = capsym_entry_new (annotator->name, annotator->module, weight.self_weight,
                                  weight.total_weight);
  self->profile_total = annotator->stacks->total;
  annotator->rows = self->rows;
  annotator->warnings = self->warnings;
  capsym_annotator_read_texts (annotator);
  if (view == CAPSYM_ANNOTATION_SOURCE)
    capsym_annotator_list_source (annotator);
  else
    capsym_annotator_list_instructions (annotator);
  return self;
}

static int
compare_weights (gconstpointer a, gconstpointer b)
{
  const CapsymEntry *left = (*(CapsymAnnotation *const *)a)->entry,
                    *right = (*(CapsymAnnotation *const *)b)->entry;

  return left->self_weight != right->self_weight
             ? CAPSYM_COMPARE (right->self_weight, left->self_weight)
             : CAPSYM_COMPARE (right->total_weight, left->total_weight);
}

GPtrArray *
capsym_profile_annotate (CapsymProfile *self, const char *function, CapsymAnnotationView view,
                         const char *const *source_dirs, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (
      CAPSYM_IS_PROFILE (self) && function != NULL && view <= CAPSYM_ANNOTATION_INSTRUCTIONS, NULL);

  g_autoptr (CapsymFilter) filter = capsym_filter_copy (self->filter);

  filter->inlines = FALSE;

  g_autoptr (CapsymStacks) stacks = capsym_stacks_new (
      self->symbolizer, filter,
      CAPSYM_DETAIL_MODULE | CAPSYM_DETAIL_LINE
          | (view == CAPSYM_ANNOTATION_INSTRUCTIONS ? CAPSYM_DETAIL_OFFSET : 0),
      cancellable, error);

  if (stacks == NULL)
    return NULL;

  g_autoptr (GHashTable) stable_names = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  g_autoptr (GHashTable) by_key = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) annotators = g_ptr_array_new_with_free_func (free_annotator);
  g_autoptr (GPtrArray) annotations = g_ptr_array_new_with_free_func (g_object_unref);
  g_autofree char *shown = capsym_text_dup_printable (function);

  find_hits (&(Search){ { self->symbolizer->capture, stacks, source_dirs },
                        function,
                        stable_names,
                        by_key,
                        annotators });
  for (guint i = 0; i < annotators->len; i++)
    if (((const CapsymAnnotator *)annotators->pdata[i])->hits->len > 0)
      g_ptr_array_add (annotations, annotate (annotators->pdata[i], view));
  g_ptr_array_sort (annotations, compare_weights);
  if (annotations->len > 0)
    return g_steal_pointer (&annotations);
  g_set_error (error, G_IO_ERROR, G_IO_ERROR_NOT_FOUND,
               _ ("No sampled function is named “%s”; “capsym report” lists the functions, and * "
                  "in a name matches any text"),
               shown);
  return NULL;
}
