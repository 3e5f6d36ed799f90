#include "capture/capsym-counters-private.h"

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

struct _CapsymCounters
{
  CapsymWriter *writer;
  GHashTable *known; /* by category and name */
  GPtrArray *undefined;
  GPtrArray *changed;
};

guint32
capsym_counter_pack_id (guint32 id, guint8 type, gboolean swap)
{
  return capsym_is_little_endian (swap) ? id | (guint32)type << 24 : id << 8 | type;
}

guint32
capsym_counter_unpack_id (guint32 word, gboolean swap, guint8 *type)
{
  const gboolean is_little_endian = capsym_is_little_endian (swap);

  *type = is_little_endian ? word >> 24 : word;
  return is_little_endian ? word & CAPSYM_MAX_COUNTER_ID : word >> 8;
}

CapsymCounters *
capsym_counters_new (CapsymWriter *writer)
{
  CapsymCounters *self = g_new (CapsymCounters, 1);
  *self = (CapsymCounters){ writer, g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
                            g_ptr_array_new (), g_ptr_array_new () };
  return self;
}

void
capsym_counters_free (CapsymCounters *self)
{
  g_ptr_array_unref (self->undefined);
  g_ptr_array_unref (self->changed);
  g_hash_table_unref (self->known);
  g_free (self);
}

static void
set (CapsymCounters *self, const char *category, const char *name, const char *description,
     guint8 type, guint64 bits)
{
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
  counter->bits = bits;
  g_ptr_array_add (self->changed, counter);
}

void
capsym_counters_set_integer (CapsymCounters *self, const char *category, const char *name,
                             const char *description, gint64 value)
{
  set (self, category, name, description, CAPSYM_COUNTER_TYPE_INTEGER, value);
}

void
capsym_counters_set_double (CapsymCounters *self, const char *category, const char *name,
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
capsym_counters_commit (CapsymCounters *self, gint64 time)
{
  write_all (self->writer, time, self->undefined, write_definitions);
  write_all (self->writer, time, self->changed, write_values);
}
