/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/capsym-perf-record-private.h"

#include "base/capsym-text-private.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>

/* Newer than the headers that the build may have. */
#define BRANCH_HW_INDEX (1U << 17)
#define BRANCH_COUNTERS (1U << 19)

#define TIME_FORMATS (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

#define ID_FIELDS                                                                                  \
  (PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU   \
   | PERF_SAMPLE_IDENTIFIER)

static guint64
read_if (CapsymCursor *body, guint64 is_present)
{
  return is_present != 0 ? capsym_cursor_u64 (body) : 0;
}

static void
read_ids (CapsymPerfRecord *record, CapsymCursor *body)
{
  record->pid = (gint32)capsym_cursor_u32 (body);
  record->tid = (gint32)capsym_cursor_u32 (body);
}

/* The fields that samples and the trailers of other records share, in their order. */
static void
read_common_fields (CapsymPerfRecord *record, CapsymCursor *body, guint64 fields)
{
  if (fields & PERF_SAMPLE_TID)
    read_ids (record, body);
  record->time = (gint64)read_if (body, fields & PERF_SAMPLE_TIME);
  if (fields & PERF_SAMPLE_ADDR)
    record->sample.data_address = capsym_cursor_u64 (body);
  if (fields & PERF_SAMPLE_ID)
    record->id = capsym_cursor_u64 (body);
  read_if (body, fields & PERF_SAMPLE_STREAM_ID);
  if (fields & PERF_SAMPLE_CPU)
    {
      record->cpu = (gint32)capsym_cursor_u32 (body);
      capsym_cursor_u32 (body);
    }
}

/* A group has its times once, ahead of the values. A lone counter has them after its value. */
static void
parse_counters (CapsymPerfSample *sample, CapsymCursor *body, guint64 format)
{
  guint64 count = 1;

  if (format & PERF_FORMAT_GROUP)
    {
      count = capsym_cursor_u64 (body);
      capsym_cursor_take_array (body, __builtin_popcountll (format & TIME_FORMATS), 8);
      format &= ~(guint64)TIME_FORMATS;
    }
  sample->read_format = format & (TIME_FORMATS | PERF_FORMAT_ID | CAPSYM_FORMAT_LOST);
  sample->counters = capsym_cursor_take_part (
      body, count, 8 + 8 * (guint64)__builtin_popcountll (sample->read_format));
}

gboolean
capsym_perf_sample_take_counter (CapsymPerfSample *sample, guint64 *id, guint64 *value)
{
  CapsymCursor *counters = &sample->counters;

  if (counters->left == 0 || !(sample->read_format & PERF_FORMAT_ID))
    return FALSE;

  *value = capsym_cursor_u64 (counters);
  capsym_cursor_take_array (counters, __builtin_popcountll (sample->read_format & TIME_FORMATS), 8);
  *id = capsym_cursor_u64 (counters);
  read_if (counters, sample->read_format & CAPSYM_FORMAT_LOST);
  return TRUE;
}

static void
skip_branches (CapsymCursor *body, guint64 type)
{
  const guint64 count = capsym_cursor_u64 (body);

  read_if (body, type & BRANCH_HW_INDEX);
  capsym_cursor_take_array (body, count, type & BRANCH_COUNTERS ? 32 : 24);
}

/* What follows the user stack is of no use here, so it is not read. */
static void
parse_user_state (CapsymPerfSample *sample, CapsymCursor *body, const CapsymPerfLayout *layout)
{
  const guint64 fields = layout->sample_type;

  if (fields & PERF_SAMPLE_BRANCH_STACK)
    skip_branches (body, layout->branch_sample_type);
  sample->regs_abi = read_if (body, fields & PERF_SAMPLE_REGS_USER);
  if (sample->regs_abi != PERF_SAMPLE_REGS_ABI_NONE)
    {
      sample->regs_mask = layout->sample_regs_user;
      sample->regs = capsym_cursor_take_part (body, __builtin_popcountll (sample->regs_mask), 8);
    }

  const guint64 stack_size = read_if (body, fields & PERF_SAMPLE_STACK_USER);
  sample->stack = capsym_cursor_take_part (body, stack_size, 1);
  const guint64 filled_size = read_if (body, stack_size);
  sample->stack.left = MIN (sample->stack.left, filled_size);
}

static void
parse_sample (CapsymPerfRecord *record, CapsymCursor *body, const CapsymPerfLayout *layout)
{
  const guint64 fields = layout->sample_type;
  CapsymPerfSample *sample = &record->sample;

  record->id = read_if (body, fields & PERF_SAMPLE_IDENTIFIER);
  sample->has_ip = (fields & PERF_SAMPLE_IP) != 0;
  sample->ip = read_if (body, sample->has_ip);
  read_common_fields (record, body, fields);
  sample->event_id = layout->event_id;
  sample->role = layout->role;
  sample->max_chain_depth = layout->max_chain_depth;
  sample->omits_user_frames = layout->omits_user_frames;
  sample->period = read_if (body, fields & PERF_SAMPLE_PERIOD);
  if (sample->period == 0)
    sample->period = layout->period;
  if (fields & PERF_SAMPLE_READ)
    parse_counters (sample, body, layout->read_format);
  sample->addresses
      = capsym_cursor_take_part (body, read_if (body, fields & PERF_SAMPLE_CALLCHAIN), 8);
  sample->n_addresses = sample->addresses.left / 8;
  if (fields & PERF_SAMPLE_RAW)
    sample->raw = capsym_cursor_take_part (body, capsym_cursor_u32 (body), 1);
  if (fields & (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER))
    parse_user_state (sample, body, layout);
}

static void
parse_file_identity (CapsymPerfRecord *record, CapsymCursor *body)
{
  CapsymCursor identity = capsym_cursor_take_part (body, 24, 1);

  if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
    {
      const guint8 size = capsym_cursor_u8 (&identity);
      const guint8 *padding = capsym_cursor_take (&identity, 3);
      if (padding == NULL || size == 0 || size > 20)
        return;

      g_autofree char *hex = capsym_text_dup_hex (identity.at, size);
      g_strlcpy (record->mmap.build_id, hex, sizeof record->mmap.build_id);
      record->mmap.map.build_id = record->mmap.build_id;
      return;
    }

  const guint32 major = capsym_cursor_u32 (&identity);
  const guint32 minor = capsym_cursor_u32 (&identity);
  record->mmap.device = makedev (major, minor);
  record->mmap.map.inode = capsym_cursor_u64 (&identity);
}

static void
parse_mmap (CapsymPerfRecord *record, CapsymCursor *body)
{
  CapsymMap *map = &record->mmap.map;

  read_ids (record, body);
  *map = (CapsymMap){ .pid = record->pid, .time = record->time };
  map->start = capsym_cursor_u64 (body);
  map->end = capsym_address_add (map->start, capsym_cursor_u64 (body));
  map->file_offset = capsym_cursor_u64 (body);
  if (record->type == PERF_RECORD_MMAP2)
    {
      parse_file_identity (record, body);
      record->mmap.is_reserved = capsym_cursor_u32 (body) == PROT_NONE;
      capsym_cursor_u32 (body); /* flags */
    }
  map->path = capsym_cursor_string (body);
  record->mmap.is_executable = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
}

static void
parse_task (CapsymPerfRecord *record, CapsymCursor *body)
{
  record->pid = (gint32)capsym_cursor_u32 (body);
  record->parent.pid = (gint32)capsym_cursor_u32 (body);
  record->tid = (gint32)capsym_cursor_u32 (body);
  record->parent.tid = (gint32)capsym_cursor_u32 (body);
}

static void
parse_ksymbol (CapsymPerfRecord *record, CapsymCursor *body)
{
  record->ksymbol.address = capsym_cursor_u64 (body);
  record->ksymbol.size = capsym_cursor_u32 (body);
  record->ksymbol.is_bpf = capsym_cursor_u16 (body) == PERF_RECORD_KSYMBOL_TYPE_BPF;
  record->ksymbol.is_gone = (capsym_cursor_u16 (body) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER) != 0;
  record->ksymbol.name = capsym_cursor_string (body);
}

static void
parse_trailer (CapsymPerfRecord *record, const CapsymCursor *body, const CapsymPerfLayout *layout)
{
  const guint64 fields = layout->sample_type & ID_FIELDS;
  const gsize size = 8 * (gsize)__builtin_popcountll (fields);
  if (!layout->sample_id_all || size > body->left)
    return;

  CapsymCursor trailer = capsym_cursor (body->at + body->left - size, size, body->swap);
  read_common_fields (record, &trailer, fields);
  if (fields & PERF_SAMPLE_IDENTIFIER)
    record->id = capsym_cursor_u64 (&trailer);
}

gboolean
capsym_perf_record_parse (CapsymPerfRecord *record, const guint8 *bytes, gsize size,
                          const CapsymPerfLayout *layout)
{
  CapsymCursor body = capsym_cursor (bytes, size, layout->swap);

  memset (record, 0, sizeof *record);
  record->cpu = -1;
  record->type = capsym_cursor_u32 (&body);
  record->misc = capsym_cursor_u16 (&body);
  capsym_cursor_u16 (&body);
  if (record->type != PERF_RECORD_SAMPLE)
    parse_trailer (record, &body, layout);

  switch (record->type)
    {
    case PERF_RECORD_SAMPLE:
      parse_sample (record, &body, layout);
      break;
    case PERF_RECORD_MMAP:
    case PERF_RECORD_MMAP2:
      parse_mmap (record, &body);
      break;
    case PERF_RECORD_COMM:
      read_ids (record, &body);
      record->comm = capsym_cursor_string (&body);
      break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
      parse_task (record, &body);
      break;
    case PERF_RECORD_LOST:
      record->id = capsym_cursor_u64 (&body);
      record->n_lost = capsym_cursor_u64 (&body);
      break;
    case PERF_RECORD_LOST_SAMPLES:
      record->n_lost = capsym_cursor_u64 (&body);
      break;
    case PERF_RECORD_KSYMBOL:
      parse_ksymbol (record, &body);
      break;
    case CAPSYM_RECORD_CALLCHAIN_DEFERRED:
      record->deferred.cookie = capsym_cursor_u64 (&body);
      record->deferred.addresses = capsym_cursor_take_part (&body, capsym_cursor_u64 (&body), 8);
      break;
    case CAPSYM_RECORD_THREAD_FOUND:
    case CAPSYM_RECORD_RUN_DELAY:
    case CAPSYM_RECORD_SWITCH_GAP:
    case CAPSYM_RECORD_SCRIPT_FRAMES:
    case CAPSYM_RECORD_CROWDED:
      read_ids (record, &body);
      record->data = body;
      break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
    case PERF_RECORD_THROTTLE:
      break;
    default:
      return FALSE;
    }
  return !body.overrun;
}
