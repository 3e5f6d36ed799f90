/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* One perf_event record, checked and in this machine's byte order. See perf_event_open(2). */
#pragma once

#include "base/capsym-cursor-private.h"
#include "base/capsym-private.h"
#include "capture/capsym-map.h"

#include <linux/perf_event.h>

#define CAPSYM_PERF_HEADER_SIZE 8

/* PERF_FORMAT_LOST, PERF_RECORD_CALLCHAIN_DEFERRED and PERF_CONTEXT_USER_DEFERRED, which are newer
 * than the headers that the build may have. */
#define CAPSYM_FORMAT_LOST (1U << 4)
#define CAPSYM_RECORD_CALLCHAIN_DEFERRED 22
#define CAPSYM_CONTEXT_USER_DEFERRED ((guint64)-640)

/* Records that a live recording makes itself, with numbers that no file's record has. Their body is
 * a pid, a tid and the `data` that is named here. */
#define CAPSYM_RECORD_THREAD_FOUND 0x10000
#define CAPSYM_RECORD_RUN_DELAY 0x10001     /* the thread's total time on a run queue */
#define CAPSYM_RECORD_SWITCH_GAP 0x10002    /* the time until which switch records may be missing */
#define CAPSYM_RECORD_SCRIPT_FRAMES 0x10003 /* CapsymScriptFrame, for its sample 1 ns later */
#define CAPSYM_RECORD_CROWDED                                                                      \
  0x10004 /* the time until which waits are too many for a snapshot each */

/* What a sample's stack says about the state of its thread. */
typedef enum
{
  CAPSYM_ROLE_NONE,
  CAPSYM_ROLE_PROCESSOR, /* where it runs; such samples come at even steps of running time */
  CAPSYM_ROLE_SWITCH,    /* where it is about to be switched out */
  CAPSYM_ROLE_SNAPSHOT,  /* where it is blocked; the period is the time that reading it took */
} CapsymSampleRole;

/* The attributes that decide how an event's records are laid out, and what its samples become. */
typedef struct
{
  guint64 sample_type;
  guint64 read_format;
  guint64 branch_sample_type;
  guint64 sample_regs_user;
  gboolean sample_id_all;
  gboolean swap;
  guint event_id; /* in the capture, or CAPSYM_MAX_EVENTS if its samples are not written */
  CapsymSampleRole role;
  guint64 period;             /* of samples that do not carry theirs */
  guint max_chain_depth;      /* or 0 for the system's limit */
  gboolean omits_user_frames; /* neither a chain nor registers were asked of user space */
} CapsymPerfLayout;

typedef struct
{
  guint event_id; /* these two as in the layout */
  CapsymSampleRole role;
  guint64 period;
  guint64 duration_ns; /* 0 unless an importer sets it */
  guint64 read_format;
  CapsymCursor counters; /* for capsym_perf_sample_take_counter() */
  guint n_addresses;
  CapsymCursor addresses; /* the call chain; empty if the event has none */
  guint max_chain_depth;  /* these two as in the layout */
  gboolean omits_user_frames;
  gboolean has_ip;
  guint64 ip;
  guint64 data_address; /* or 0 */
  CapsymCursor raw;
  guint64 regs_abi; /* PERF_SAMPLE_REGS_ABI_NONE without user registers */
  guint64 regs_mask;
  CapsymCursor regs;  /* one u64 for each bit of the mask */
  CapsymCursor stack; /* from the stack pointer up */
} CapsymPerfSample;

/* Pointers lead into the bytes that it was parsed from, or into the record itself. */
typedef struct
{
  guint32 type;
  guint16 misc;
  gint32 pid;
  gint32 tid;
  gint32 cpu;  /* or -1 */
  gint64 time; /* or 0 */
  guint64 id;  /* of its event, or 0 */
  union
  {
    CapsymPerfSample sample;
    struct
    {
      CapsymMap map;
      guint64 device;
      gboolean is_executable;
      gboolean is_reserved; /* it is known to allow no access */
      char build_id[41];
    } mmap;
    const char *comm;
    struct
    {
      gint32 pid;
      gint32 tid;
    } parent; /* of a fork or an exit */
    guint64 n_lost;
    CapsymCursor data;
    struct
    {
      guint64 cookie;
      CapsymCursor addresses;
    } deferred; /* the user-space part of the call chains that end in this cookie */
    struct
    {
      guint64 address;
      guint32 size;
      gboolean is_bpf;
      gboolean is_gone;
      const char *name;
    } ksymbol;
  };
} CapsymPerfRecord;

/* The size in the header at @bytes, of which there are at least CAPSYM_PERF_HEADER_SIZE. */
static inline guint16
capsym_perf_record_get_size (const guint8 *bytes, gboolean swap)
{
  CapsymCursor cursor = capsym_cursor (bytes + 6, 2, swap);
  return capsym_cursor_u16 (&cursor);
}

/* A switch in or out of the record's own thread. */
static inline gboolean
capsym_perf_record_is_switch (const CapsymPerfRecord *record)
{
  return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

/* Takes the next of the counter values that were read with @sample. FALSE if none is left, or if
 * they have no ids. */
gboolean capsym_perf_sample_take_counter (CapsymPerfSample *sample, guint64 *id, guint64 *value);

/* FALSE if the record is of a type that says nothing to us, or is too short for its fields. */
gboolean capsym_perf_record_parse (CapsymPerfRecord *record, const guint8 *bytes, gsize size,
                                   const CapsymPerfLayout *layout);
