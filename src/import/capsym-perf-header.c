/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-perf-header-private.h"

#include "base/capsym-text-private.h"
#include "import/capsym-perf-command-private.h"

#define PIPE_HEADER_SIZE 16
#define FILE_HEADER_SIZE 104
#define MISC_BUILD_ID_SIZE (1 << 15)
#define EVENT_UPDATE_NAME 2
#define MAX_ARGUMENTS 65536

typedef enum
{
  FEATURE_BUILD_ID = 2,
  FEATURE_HOSTNAME = 3,
  FEATURE_RELEASE = 4,
  FEATURE_ARCHITECTURE = 6,
  FEATURE_COMMAND_LINE = 11,
  FEATURE_EVENT_NAMES = 12,
  FEATURE_FOLDER = 24,
  FEATURE_CLOCK = 29
} Feature;

/* Bit positions among the one-bit fields of perf_event_attr. */
typedef enum
{
  FLAG_INHERIT = 1,
  FLAG_FREQUENCY = 10,
  FLAG_SAMPLE_ID_ALL = 18,
  FLAG_EXCLUDE_CALLCHAIN_USER = 22,
  FLAG_USE_CLOCKID = 25
} AttrFlag;

static void
free_event (gpointer data)
{
  g_free (((CapsymPerfFileEvent *)data)->name);
  g_free (data);
}

void
capsym_perf_header_free (CapsymPerfHeader *self)
{
  g_hash_table_unref (self->events_by_id);
  g_ptr_array_unref (self->events);
  g_hash_table_unref (self->build_ids);
  g_free (self->command);
  g_free (self->hostname);
  g_free (self->kernel_release);
  g_free (self->architecture);
  g_free (self->kernel_build_id);
  g_free (self);
}

/* For a file that does not name its events. */
static char *
dup_default_name (guint32 type, guint64 config)
{
  static const char *const hardware[] = { "cycles",       "instructions", "cache-references",
                                          "cache-misses", "branches",     "branch-misses" };
  static const char *const software[]
      = { "cpu-clock",      "task-clock",   "page-faults", "context-switches",
          "cpu-migrations", "minor-faults", "major-faults" };

  if (type == PERF_TYPE_HARDWARE && config < G_N_ELEMENTS (hardware))
    return g_strdup (hardware[config]);
  if (type == PERF_TYPE_SOFTWARE && config < G_N_ELEMENTS (software))
    return g_strdup (software[config]);
  return g_strdup_printf ("event-%u-0x%" G_GINT64_MODIFIER "x", type, config);
}

/* A big-endian compiler fills each byte of a bit field from the top. */
static gboolean
has_flag (const guint8 *flags, AttrFlag flag, gboolean swap)
{
  const gboolean little_endian = capsym_is_little_endian (swap);
  return flags != NULL
         && (flags[flag / 8] & (little_endian ? 1 << flag % 8 : 0x80 >> flag % 8)) != 0;
}

/* 0 if it varies. The kernel turns a frequency of one of its two clocks into a fixed period. */
static guint64
get_fixed_period (const CapsymPerfFileEvent *event)
{
  if (!event->is_frequency)
    return event->rate;
  return capsym_perf_file_event_is_clock (event) && event->rate != 0
             ? CAPSYM_NS_PER_SECOND / event->rate
             : 0;
}

/* Fields past the end of an older, shorter @attr read as zero. */
static void
add_event (CapsymPerfHeader *self, CapsymCursor attr, CapsymCursor ids)
{
  CapsymPerfFileEvent *event = g_new0 (CapsymPerfFileEvent, 1);

  event->type = capsym_cursor_u32 (&attr);
  capsym_cursor_u32 (&attr);
  event->config = capsym_cursor_u64 (&attr);
  event->name = dup_default_name (event->type, event->config);
  event->rate = capsym_cursor_u64 (&attr);
  event->layout.sample_type = capsym_cursor_u64 (&attr);
  event->layout.read_format = capsym_cursor_u64 (&attr);
  const guint8 *flags = capsym_cursor_take (&attr, 8);
  capsym_cursor_take (&attr, 24); /* wake-up and breakpoint */
  event->layout.branch_sample_type = capsym_cursor_u64 (&attr);
  event->layout.sample_regs_user = capsym_cursor_u64 (&attr);
  capsym_cursor_u32 (&attr);
  event->uses_monotonic_clock = capsym_cursor_u32 (&attr) == CLOCK_MONOTONIC
                                && has_flag (flags, FLAG_USE_CLOCKID, self->swap);
  capsym_cursor_take (&attr, 12); /* interrupt registers and AUX watermark */
  event->layout.max_chain_depth = capsym_cursor_u16 (&attr);
  event->layout.omits_user_frames = has_flag (flags, FLAG_EXCLUDE_CALLCHAIN_USER, self->swap)
                                    && !(event->layout.sample_type & PERF_SAMPLE_STACK_USER);
  event->is_frequency = has_flag (flags, FLAG_FREQUENCY, self->swap);
  event->layout.sample_id_all = has_flag (flags, FLAG_SAMPLE_ID_ALL, self->swap);
  event->is_inherited = has_flag (flags, FLAG_INHERIT, self->swap);
  event->layout.swap = self->swap;
  event->layout.period = get_fixed_period (event);
  g_ptr_array_add (self->events, event);

  while (ids.left >= 8)
    {
      const guint64 id = capsym_cursor_u64 (&ids);
      g_hash_table_insert (self->events_by_id, g_memdup2 (&id, sizeof id), event);
    }
}

static void
read_build_id (CapsymPerfHeader *self, CapsymCursor record)
{
  capsym_cursor_u32 (&record);
  const guint16 misc = capsym_cursor_u16 (&record), mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
  capsym_cursor_take (&record, 6); /* size and pid */
  const guint8 *id = capsym_cursor_take (&record, 24);
  const char *path = capsym_cursor_string (&record);
  if (id == NULL || record.overrun || mode == PERF_RECORD_MISC_GUEST_KERNEL
      || mode == PERF_RECORD_MISC_GUEST_USER)
    return;

  g_autofree char *hex
      = capsym_text_dup_hex (id, misc & MISC_BUILD_ID_SIZE ? MIN (id[20], 20) : 20);
  const char *known = g_hash_table_lookup (self->build_ids, path);
  if (hex[strspn (hex, "0")] == '\0')
    return;
  if (self->kernel_build_id == NULL && mode == PERF_RECORD_MISC_KERNEL
      && (g_str_has_prefix (path, "[kernel.kallsyms]")
          || g_str_has_prefix (capsym_path_get_name (path), "vmlinux")))
    self->kernel_build_id = g_strdup (hex);
  g_hash_table_insert (self->build_ids, g_strdup (path),
                       g_strdup (known == NULL || g_str_equal (known, hex) ? hex : ""));
}

static void
read_build_ids (CapsymPerfHeader *self, CapsymCursor records)
{
  while (records.left >= CAPSYM_PERF_HEADER_SIZE)
    {
      const gsize size
          = MAX (capsym_perf_record_get_size (records.at, self->swap), CAPSYM_PERF_HEADER_SIZE);
      const guint8 *record = capsym_cursor_take (&records, size);
      if (record != NULL)
        read_build_id (self, capsym_cursor (record, size, self->swap));
    }
}

static void
read_string (CapsymCursor *data, char **string)
{
  const guint32 size = capsym_cursor_u32 (data);
  const char *text = (const char *)capsym_cursor_take (data, size);

  if (text != NULL && size > 0 && *text != '\0')
    {
      g_free (*string);
      *string = g_strndup (text, strnlen (text, MIN (size, 1024)));
    }
}

static void
read_event_names (CapsymPerfHeader *self, CapsymCursor data)
{
  const guint32 count = capsym_cursor_u32 (&data), attr_size = capsym_cursor_u32 (&data);

  for (guint i = 0; i < MIN (count, self->events->len); i++)
    {
      capsym_cursor_take (&data, attr_size);
      const guint32 n_ids = capsym_cursor_u32 (&data);
      read_string (&data, &((CapsymPerfFileEvent *)self->events->pdata[i])->name);
      capsym_cursor_take_array (&data, n_ids, 8);
    }
}

static void
read_command_line (CapsymPerfHeader *self, CapsymCursor data)
{
  g_autoptr (GPtrArray) argv = g_ptr_array_new_null_terminated (0, g_free, TRUE);
  const guint32 count = capsym_cursor_u32 (&data);

  for (guint i = 0; i < MIN (count, MAX_ARGUMENTS) && !data.overrun; i++)
    {
      const guint32 size = capsym_cursor_u32 (&data);
      const char *text = (const char *)capsym_cursor_take (&data, size);
      if (text != NULL)
        g_ptr_array_add (argv, g_strndup (text, size));
    }
  if (self->command == NULL && argv->len == count && count > 0 && !data.overrun)
    self->command = capsym_perf_dup_launched_command ((const char *const *)argv->pdata);
}

static void
read_clock (CapsymPerfHeader *self, CapsymCursor data)
{
  capsym_cursor_take (&data, 8); /* version and clock */
  const gint64 wall_ns = (gint64)capsym_cursor_u64 (&data);
  self->wall_offset_ns = capsym_time_between ((gint64)capsym_cursor_u64 (&data), wall_ns);
}

static void
read_feature (CapsymPerfHeader *self, guint64 feature, CapsymCursor data)
{
  if (feature == FEATURE_BUILD_ID)
    read_build_ids (self, data);
  else if (feature == FEATURE_HOSTNAME)
    read_string (&data, &self->hostname);
  else if (feature == FEATURE_RELEASE)
    read_string (&data, &self->kernel_release);
  else if (feature == FEATURE_ARCHITECTURE)
    read_string (&data, &self->architecture);
  else if (feature == FEATURE_COMMAND_LINE)
    read_command_line (self, data);
  else if (feature == FEATURE_EVENT_NAMES)
    read_event_names (self, data);
  else if (feature == FEATURE_CLOCK)
    read_clock (self, data);
}

static void
read_attr_record (CapsymPerfHeader *self, CapsymCursor body)
{
  CapsymCursor attr = body;

  capsym_cursor_u32 (&attr);
  const gsize size = capsym_cursor_u32 (&attr);
  attr = capsym_cursor (body.at, MIN (MAX (size, PERF_ATTR_SIZE_VER0), body.left), self->swap);
  capsym_cursor_take (&body, attr.left);
  add_event (self, attr, body);
}

static void
read_event_update (CapsymPerfHeader *self, CapsymCursor body)
{
  const guint64 what = capsym_cursor_u64 (&body), id = capsym_cursor_u64 (&body);
  CapsymPerfFileEvent *event = g_hash_table_lookup (self->events_by_id, &id);
  const char *name = capsym_cursor_string (&body);

  if (what == EVENT_UPDATE_NAME && event != NULL && *name != '\0')
    {
      g_free (event->name);
      event->name = g_strdup (name);
    }
}

void
capsym_perf_header_add_record (CapsymPerfHeader *self, guint32 type, CapsymCursor record)
{
  CapsymCursor body = record;

  capsym_cursor_take (&body, CAPSYM_PERF_HEADER_SIZE);
  if (type == CAPSYM_PERF_HEADER_ATTR && self->events->len < CAPSYM_MAX_EVENTS)
    read_attr_record (self, body);
  else if (type == CAPSYM_PERF_HEADER_BUILD_ID)
    read_build_id (self, record);
  else if (type == CAPSYM_PERF_AUXTRACE_INFO)
    self->has_aux_data = TRUE;
  else if (type == CAPSYM_PERF_EVENT_UPDATE)
    read_event_update (self, body);
  else if (type == CAPSYM_PERF_HEADER_FEATURE)
    {
      const guint64 feature = capsym_cursor_u64 (&body);
      read_feature (self, feature, body);
    }
}

/* Reads the offset and size at @section, and then that part of the file; empty if it is not
 * there. */
static GBytes *
read_section (const CapsymFile *file, CapsymCursor *section, guint64 max_size)
{
  const guint64 offset = capsym_cursor_u64 (section), size = capsym_cursor_u64 (section);
  g_autofree guint8 *data = size <= MIN (file->size, max_size) ? g_malloc (size) : NULL;

  return data != NULL && capsym_file_read (file, offset, data, size)
             ? g_bytes_new_take (g_steal_pointer (&data), size)
             : g_bytes_new (NULL, 0);
}

/* Each entry is an attr and then the offset and size of its ids. */
static void
read_attrs (CapsymPerfHeader *self, const CapsymFile *file, CapsymCursor *section,
            guint64 entry_size)
{
  g_autoptr (GBytes) bytes = read_section (file, section, CAPSYM_MAX_UNPACKED_SIZE);
  CapsymCursor entries = capsym_cursor_for_bytes (bytes, self->swap);
  guint64 room_for_ids = MIN (file->size, CAPSYM_MAX_UNPACKED_SIZE / 16);

  while (entry_size >= PERF_ATTR_SIZE_VER0 + 16 && entries.left >= entry_size
         && self->events->len < CAPSYM_MAX_EVENTS)
    {
      const CapsymCursor attr = capsym_cursor (capsym_cursor_take (&entries, entry_size - 16),
                                               entry_size - 16, self->swap);
      g_autoptr (GBytes) ids = read_section (file, &entries, room_for_ids);
      room_for_ids -= g_bytes_get_size (ids);
      add_event (self, attr, capsym_cursor_for_bytes (ids, self->swap));
    }
}

/* The feature bitmap is an array of the recording machine's longs, so on big-endian machines its
 * layout depends on their width. Every perf sets the hostname's bit, which shows the width. */
static guint64
read_first_features (CapsymCursor bitmap)
{
  CapsymCursor halves = bitmap;
  const guint64 as_long = capsym_cursor_u64 (&bitmap), as_int = capsym_cursor_u32 (&halves);

  return !(as_long >> FEATURE_HOSTNAME & 1) && (as_int >> FEATURE_HOSTNAME & 1) ? as_int : as_long;
}

static void
read_features (CapsymPerfHeader *self, const CapsymFile *file, guint64 features)
{
  guint64 offset = self->data_end;

  for (guint feature = 0; feature <= FEATURE_CLOCK; feature++)
    {
      guint8 section[16];
      if (!(features >> feature & 1) || !capsym_file_read (file, offset, section, sizeof section))
        continue;

      g_autoptr (GBytes) data
          = read_section (file, &(CapsymCursor){ section, sizeof section, self->swap },
                          CAPSYM_MAX_UNPACKED_SIZE / 16);
      read_feature (self, feature, capsym_cursor_for_bytes (data, self->swap));
      offset += sizeof section;
    }
}

static const char *
read_file_header (CapsymPerfHeader *self, const CapsymFile *file, CapsymCursor header)
{
  const guint64 entry_size = capsym_cursor_u64 (&header);
  read_attrs (self, file, &header, entry_size);
  const guint64 data_begin = capsym_cursor_u64 (&header), data_size = capsym_cursor_u64 (&header);
  capsym_cursor_take (&header, 16); /* event types */
  if (header.overrun || self->events->len == 0 || data_begin > file->size)
    return _ ("its header is cut short or damaged");

  const guint64 features = read_first_features (header);
  self->is_in_folder = (features >> FEATURE_FOLDER & 1) != 0;

  /* perf writes the size, and the features after the data, only as it ends. */
  self->is_unfinished = data_size == 0;
  self->data_begin = data_begin;
  self->data_end = self->is_unfinished
                       ? file->size
                       : MIN (capsym_address_add (data_begin, data_size), file->size);
  if (!self->is_unfinished)
    self->n_missing_bytes = data_size - (self->data_end - data_begin);
  read_features (self, file, features);
  return NULL;
}

/* Returns why it cannot be read, or NULL. */
static const char *
read_header (CapsymPerfHeader *self, const CapsymFile *file)
{
  guint8 bytes[FILE_HEADER_SIZE] = { 0 };
  const gsize size = MIN (file->size, sizeof bytes);

  if (size == 0)
    return _ ("the file is empty");
  capsym_file_read (file, 0, bytes, size);
  const gboolean is_little_endian = memcmp (bytes, "PERFILE2", 8) == 0;
  if (memcmp (bytes, "PERFFILE", 8) == 0)
    return _ ("it is in the format of perf before Linux 3.4, which is not supported");
  if (memcmp (bytes, "\x5e\x97\xca\xfd", 4) == 0)
    return _ ("it is a Sysprof capture already; to add symbols to it, run “capsym bundle”");
  if (!is_little_endian && memcmp (bytes, "2ELIFREP", 8) != 0)
    return _ ("it is not a perf.data file");

  self->swap = is_little_endian != (G_BYTE_ORDER == G_LITTLE_ENDIAN);
  CapsymCursor header = capsym_cursor (bytes + 8, size - 8, self->swap);
  if (capsym_cursor_u64 (&header) != PIPE_HEADER_SIZE)
    return read_file_header (self, file, header);

  self->data_begin = PIPE_HEADER_SIZE;
  self->data_end = file->size;
  return NULL;
}

CapsymPerfHeader *
capsym_perf_header_read (const CapsymFile *file, GError **error)
{
  g_autoptr (CapsymPerfHeader) self = g_new0 (CapsymPerfHeader, 1);

  self->events = g_ptr_array_new_with_free_func (free_event);
  self->events_by_id = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  self->build_ids = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  const char *why = read_header (self, file);
  if (why != NULL)
    g_set_error_literal (error, G_IO_ERROR, G_IO_ERROR_INVALID_DATA, why);
  return why == NULL ? g_steal_pointer (&self) : NULL;
}

CapsymPerfFileEvent *
capsym_perf_header_parse (const CapsymPerfHeader *self, guint32 type, const guint8 *bytes,
                          gsize size, CapsymPerfRecord *record)
{
  if (self->events->len == 0)
    return NULL;

  /* Events may differ in layout, but all have their id in the same place. */
  CapsymPerfFileEvent *first = self->events->pdata[0], *event = first;
  gboolean is_parsed = capsym_perf_record_parse (record, bytes, size, &first->layout);
  if (self->events->len > 1)
    {
      guint64 id = record->id;
      if (type != PERF_RECORD_SAMPLE && first->layout.sample_id_all
          && (first->layout.sample_type & PERF_SAMPLE_IDENTIFIER))
        id = capsym_cursor_u64 (&(CapsymCursor){ bytes + size - 8, 8, self->swap });
      event = g_hash_table_lookup (self->events_by_id, &id);

      /* A synthesized record has no id, and uses the first event's layout. */
      if (event == NULL && (type != PERF_RECORD_SAMPLE || id == 0))
        event = first;
      if (event != NULL && event != first)
        is_parsed = capsym_perf_record_parse (record, bytes, size, &event->layout);
    }
  return is_parsed ? event : NULL;
}
