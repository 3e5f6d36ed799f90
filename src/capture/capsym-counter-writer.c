/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "capture/capsym-counter-writer.h"

#include "capture/capsym-counter-layout-private.h"
#include "capture/capsym-writer-private.h"

#define MAX_ITEMS_IN_FRAME 256

typedef struct
{
  char category[CAPSYM_COUNTER_NAME_SIZE];
  char name[CAPSYM_COUNTER_NAME_SIZE];
  char description[52];
  guint32 id;
  guint8 type;
  guint64 bits;
} Counter;

struct _CapsymCounterWriter
{
  GObject parent_instance;

  CapsymWriter *writer;
  GHashTable *known; /* by category and name */
  GPtrArray *undefined;
  GPtrArray *changed;
};

G_DEFINE_FINAL_TYPE (CapsymCounterWriter, capsym_counter_writer, G_TYPE_OBJECT)

static void
capsym_counter_writer_init (CapsymCounterWriter *self)
{
  self->known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->undefined = g_ptr_array_new ();
  self->changed = g_ptr_array_new ();
}

static void
capsym_counter_writer_finalize (GObject *object)
{
  CapsymCounterWriter *self = CAPSYM_COUNTER_WRITER (object);

  g_ptr_array_unref (self->undefined);
  g_ptr_array_unref (self->changed);
  g_hash_table_unref (self->known);
  g_clear_object (&self->writer);
  G_OBJECT_CLASS (capsym_counter_writer_parent_class)->finalize (object);
}

static void
capsym_counter_writer_class_init (CapsymCounterWriterClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_counter_writer_finalize;
}

CapsymCounterWriter *
capsym_counter_writer_new (CapsymWriter *writer)
{
  g_return_val_if_fail (CAPSYM_IS_WRITER (writer), NULL);

  CapsymCounterWriter *self = g_object_new (CAPSYM_TYPE_COUNTER_WRITER, NULL);
  self->writer = g_object_ref (writer);
  return self;
}

static void
set (CapsymCounterWriter *self, const char *category, const char *name, const char *description,
     guint8 type, guint64 bits)
{
  g_return_if_fail (CAPSYM_IS_COUNTER_WRITER (self) && self->writer != NULL);
  g_return_if_fail (category != NULL && name != NULL && description != NULL);

  g_autofree char *key = g_strjoin ("\n", category, name, NULL);
  Counter *counter = g_hash_table_lookup (self->known, key);

  if (counter == NULL)
    {
      counter = g_new (Counter, 1);
      *counter = (Counter){ .id = capsym_writer_take_counter_id (self->writer), .type = type };
      g_strlcpy (counter->category, category, sizeof counter->category);
      g_strlcpy (counter->name, name, sizeof counter->name);
      g_strlcpy (counter->description, description, sizeof counter->description);
      g_hash_table_insert (self->known, g_steal_pointer (&key), counter);
      g_ptr_array_add (self->undefined, counter);
    }
  g_return_if_fail (counter->type == type);
  counter->bits = bits;
  g_ptr_array_add (self->changed, counter);
}

void
capsym_counter_writer_set_integer (CapsymCounterWriter *self, const char *category,
                                   const char *name, const char *description, gint64 value)
{
  set (self, category, name, description, CAPSYM_COUNTER_TYPE_INTEGER, value);
}

void
capsym_counter_writer_set_double (CapsymCounterWriter *self, const char *category, const char *name,
                                  const char *description, double value)
{
  guint64 bits;
  memcpy (&bits, &value, sizeof bits);
  set (self, category, name, description, CAPSYM_COUNTER_TYPE_DOUBLE, bits);
}

static guint8 *
begin_items (CapsymWriter *writer, CapsymFrameType type, gint64 time, guint count, gsize item_size)
{
  guint8 *body = capsym_writer_begin_frame (writer, type, time, -1, -1, 8 + count * item_size);
  capsym_writer_put_u16 (writer, body, count);
  return body + 8;
}

static void
write_definitions (CapsymWriter *writer, gint64 time, Counter *const *counters, guint count)
{
  guint8 *at = begin_items (writer, CAPSYM_FRAME_COUNTER_DEFINE, time, count, CAPSYM_COUNTER_SIZE);

  for (guint i = 0; i < count; i++)
    {
      const Counter *counter = counters[i];
      at = capsym_writer_put_string (at, counter->category, sizeof counter->category);
      at = capsym_writer_put_string (at, counter->name, sizeof counter->name);
      at = capsym_writer_put_string (at, counter->description, sizeof counter->description);
      at = capsym_writer_put_u32 (
          writer, at,
          capsym_counter_pack_id (counter->id, counter->type, capsym_writer_is_swapped (writer)));
      at = capsym_writer_put_u64 (writer, at, counter->bits);
    }
  capsym_writer_end_frame (writer);
}

static void
write_values (CapsymWriter *writer, gint64 time, Counter *const *counters, guint count)
{
  const guint n_groups = (count + CAPSYM_COUNTERS_IN_GROUP - 1) / CAPSYM_COUNTERS_IN_GROUP;
  guint8 *groups
      = begin_items (writer, CAPSYM_FRAME_COUNTER_SET, time, n_groups, CAPSYM_COUNTER_GROUP_SIZE);

  for (guint i = 0; i < count; i++)
    {
      guint8 *ids = groups + i / CAPSYM_COUNTERS_IN_GROUP * CAPSYM_COUNTER_GROUP_SIZE;
      guint8 *values = ids + 4 * CAPSYM_COUNTERS_IN_GROUP;
      capsym_writer_put_u32 (writer, ids + i % CAPSYM_COUNTERS_IN_GROUP * 4, counters[i]->id);
      capsym_writer_put_u64 (writer, values + i % CAPSYM_COUNTERS_IN_GROUP * 8, counters[i]->bits);
    }
  capsym_writer_end_frame (writer);
}

static void
write_all (CapsymWriter *writer, gint64 time, GPtrArray *counters,
           void (*write_frame) (CapsymWriter *, gint64, Counter *const *, guint))
{
  for (guint done = 0; done < counters->len; done += MAX_ITEMS_IN_FRAME)
    write_frame (writer, time, (Counter *const *)counters->pdata + done,
                 MIN (counters->len - done, MAX_ITEMS_IN_FRAME));
  g_ptr_array_set_size (counters, 0);
}

void
capsym_counter_writer_commit (CapsymCounterWriter *self, gint64 time)
{
  g_return_if_fail (CAPSYM_IS_COUNTER_WRITER (self));

  write_all (self->writer, time, self->undefined, write_definitions);
  write_all (self->writer, time, self->changed, write_values);
}
