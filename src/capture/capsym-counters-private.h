/* Writes counter frames. A counter is defined when it is first given a value. For one thread at a
 * time. */
#pragma once

#include "capture/capsym-writer-private.h"

/* Where a definition has its id and type, and then its first value. */
#define CAPSYM_COUNTER_ID_OFFSET 116
#define CAPSYM_COUNTER_NAME_SIZE 32
#define CAPSYM_COUNTER_TYPE_INTEGER 0
#define CAPSYM_COUNTER_TYPE_DOUBLE 1
#define CAPSYM_COUNTERS_IN_GROUP 8

typedef struct _CapsymCounters CapsymCounters;

/* Borrows @writer. */
CapsymCounters *capsym_counters_new (CapsymWriter *writer);
void capsym_counters_free (CapsymCounters *self);

/* @category and @name tell counters apart. Each of the three is cut to its field. */
void capsym_counters_set_integer (CapsymCounters *self, const char *category, const char *name,
                                  const char *description, gint64 value);
void capsym_counters_set_double (CapsymCounters *self, const char *category, const char *name,
                                 const char *description, double value);

/* Writes what has been set since the last call. */
void capsym_counters_commit (CapsymCounters *self, gint64 time);

/* Id and type are bit fields of one word, so their places in it follow the byte order. */
guint32 capsym_counter_pack_id (guint32 id, guint8 type, gboolean swap);
guint32 capsym_counter_unpack_id (guint32 word, gboolean swap, guint8 *type);
