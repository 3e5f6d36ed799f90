/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-counter.h"

#include "base/capsym-text-private.h"
#include "capture/capsym-capture-private.h"
#include "capture/capsym-counter-layout-private.h"

typedef struct
{
  gint64 time;
  guint64 bits; /* of a gint64 or a double */
} Value;

struct _CapsymCounter
{
  GObject parent_instance;
  char *category; /* NULL until it is defined */
  char *name;
  char *description;
  guint8 type;
  GArray *values;
};

G_DEFINE_FINAL_TYPE (CapsymCounter, capsym_counter, G_TYPE_OBJECT)

static void
capsym_counter_init (CapsymCounter *self)
{
  self->values = g_array_new (FALSE, FALSE, sizeof (Value));
}

static void
capsym_counter_finalize (GObject *object)
{
  CapsymCounter *self = CAPSYM_COUNTER (object);

  g_free (self->category);
  g_free (self->name);
  g_free (self->description);
  g_array_unref (self->values);
  G_OBJECT_CLASS (capsym_counter_parent_class)->finalize (object);
}

static void
capsym_counter_class_init (CapsymCounterClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_counter_finalize;
}

const char *
capsym_counter_get_category (CapsymCounter *self)
{
  g_return_val_if_fail (CAPSYM_IS_COUNTER (self), NULL);
  return self->category;
}

const char *
capsym_counter_get_name (CapsymCounter *self)
{
  g_return_val_if_fail (CAPSYM_IS_COUNTER (self), NULL);
  return self->name;
}

const char *
capsym_counter_get_description (CapsymCounter *self)
{
  g_return_val_if_fail (CAPSYM_IS_COUNTER (self), NULL);
  return self->description;
}

guint
capsym_counter_get_n_values (CapsymCounter *self)
{
  g_return_val_if_fail (CAPSYM_IS_COUNTER (self), 0);
  return self->values->len;
}

gint64
capsym_counter_get_time (CapsymCounter *self, guint index)
{
  g_return_val_if_fail (CAPSYM_IS_COUNTER (self) && index < self->values->len, 0);
  return g_array_index (self->values, Value, index).time;
}

double
capsym_counter_get_value (CapsymCounter *self, guint index)
{
  g_return_val_if_fail (CAPSYM_IS_COUNTER (self) && index < self->values->len, 0);

  const guint64 bits = g_array_index (self->values, Value, index).bits;
  double number;

  memcpy (&number, &bits, sizeof number);
  return self->type == CAPSYM_COUNTER_TYPE_DOUBLE ? number : (double)(gint64)bits;
}

static gboolean
has_traffic (const CapsymCounter *self)
{
  return g_str_equal (self->category, "Network") || g_str_equal (self->category, "Disk");
}

/* Sysprof's network counters are sums from the start, and its disk counters since the last value.
 */
double
capsym_counter_get_level (CapsymCounter *self, guint index)
{
  g_return_val_if_fail (CAPSYM_IS_COUNTER (self) && index < self->values->len, 0);

  const gboolean is_network = g_str_equal (self->category, "Network");
  const double value = capsym_counter_get_value (self, index);

  if (!has_traffic (self))
    return value;
  if (index == 0)
    return 0;

  const gint64 ns = capsym_time_between (capsym_counter_get_time (self, index - 1),
                                         capsym_counter_get_time (self, index));

  return (value - (is_network ? capsym_counter_get_value (self, index - 1) : 0))
         * CAPSYM_NS_PER_SECOND / (double)MAX (ns, 1);
}

gboolean
capsym_counter_is_notable (CapsymCounter *self)
{
  g_return_val_if_fail (CAPSYM_IS_COUNTER (self), FALSE);

  if ((g_str_has_prefix (self->category, "CPU ") && strstr (self->name, "CPU ") != NULL)
      || (has_traffic (self) && g_str_has_suffix (self->name, ")")
          && !g_str_has_suffix (self->name, "(Combined)")))
    return FALSE;
  for (guint i = 1; i < self->values->len; i++)
    if (capsym_counter_get_level (self, i) != capsym_counter_get_level (self, 0))
      return TRUE;
  return FALSE;
}

typedef struct
{
  gboolean swap;
  GHashTable *by_id; /* a counter's values may come before its definition */
  GPtrArray *defined;
} CounterList;

static CapsymCounter *
ensure_counter (const CounterList *list, guint32 id)
{
  CapsymCounter *counter = g_hash_table_lookup (list->by_id, GUINT_TO_POINTER (id));

  if (counter == NULL)
    g_hash_table_insert (list->by_id, GUINT_TO_POINTER (id),
                         counter = g_object_new (CAPSYM_TYPE_COUNTER, NULL));
  return counter;
}

static char *
take_text (CapsymCursor *item, gsize size)
{
  g_autofree char *text = g_strndup ((const char *)capsym_cursor_take (item, size), size);

  return capsym_text_dup_printable (text);
}

static void
read_definition (const CounterList *list, const guint8 *bytes)
{
  CapsymCursor texts = capsym_cursor (bytes, CAPSYM_COUNTER_ID_OFFSET, FALSE);
  CapsymCursor word = capsym_cursor (bytes + CAPSYM_COUNTER_ID_OFFSET, 4, list->swap);
  guint8 type;
  CapsymCounter *counter = ensure_counter (
      list, capsym_counter_unpack_id (capsym_cursor_u32 (&word), list->swap, &type));

  if (counter->category != NULL)
    return;
  counter->category = take_text (&texts, CAPSYM_COUNTER_NAME_SIZE);
  counter->name = take_text (&texts, CAPSYM_COUNTER_NAME_SIZE);
  counter->description = take_text (&texts, texts.left);
  counter->type = type;
  g_ptr_array_add (list->defined, g_object_ref (counter));
}

static void
read_values (const CounterList *list, const guint8 *bytes, gint64 time)
{
  CapsymCursor values = capsym_cursor (bytes, CAPSYM_COUNTER_GROUP_SIZE, list->swap);
  CapsymCursor ids = capsym_cursor_take_part (&values, CAPSYM_COUNTERS_IN_GROUP, 4);

  while (ids.left > 0)
    {
      const guint32 id = capsym_cursor_u32 (&ids);
      const Value value = { time, capsym_cursor_u64 (&values) };

      if (id != 0)
        g_array_append_val (ensure_counter (list, id)->values, value);
    }
}

static void
read_frame (const CapsymFrame *frame, gpointer list)
{
  if (frame->type == CAPSYM_FRAME_COUNTER_DEFINE)
    for (guint i = 0; i < frame->counters.count; i++)
      read_definition (list, frame->counters.items + i * CAPSYM_COUNTER_SIZE);
  else if (frame->type == CAPSYM_FRAME_COUNTER_SET)
    for (guint i = 0; i < frame->counters.count; i++)
      read_values (list, frame->counters.items + i * CAPSYM_COUNTER_GROUP_SIZE, frame->time);
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE (((const Value *)a)->time, ((const Value *)b)->time);
}

GPtrArray *
capsym_capture_list_counters (CapsymCapture *self, GCancellable *cancellable, GError **error)
{
  g_return_val_if_fail (CAPSYM_IS_CAPTURE (self), NULL);

  g_autoptr (GHashTable) by_id = g_hash_table_new_full (NULL, NULL, NULL, g_object_unref);
  g_autoptr (GPtrArray) counters = g_ptr_array_new_with_free_func (g_object_unref);
  CounterList list = { self->swap, by_id, counters };

  if (self->n_frames[CAPSYM_FRAME_COUNTER_DEFINE] > 0
      && !capsym_capture_foreach_frame (self, read_frame, &list, cancellable, error))
    return NULL;
  for (guint i = 0; i < counters->len; i++)
    g_array_sort (((CapsymCounter *)counters->pdata[i])->values, compare_times);
  return g_steal_pointer (&counters);
}
