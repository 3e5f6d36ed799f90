/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Where, when and how a capture was recorded: the `capsym.recording` notes and the header. */
#pragma once

#include "capture/capsym-frame-private.h"
#include "capture/capsym-writer.h"

#define CAPSYM_HWPMC_RECORDER "hwpmc"

/* Whatever is not known is NULL or 0. */
typedef struct
{
  char *recorder; /* "capsym 0.1.0", or "perf" for an import; NULL in a stock capture */
  char *boot_id;
  char *architecture; /* as `uname -m` */
  char *clock;        /* "perf" where times are not of CLOCK_MONOTONIC */
  char *kernel_release;
  char *kernel_build_id;
  char *reference_symbol; /* `_text` or `_stext` */
  guint64 reference_address;
  char *command; /* that was launched, with its arguments */
  char *event;   /* this and the next two describe the first event, as its note does */
  guint64 frequency;
  guint64 period;
  char *unwind;
  guint64 stack_size; /* the most that was copied with a sample */

  guint64 exact_wall_offset_ns; /* wall time less capture time */

  /* The same from the header, too small by up to a second. */
  gboolean has_wall_time;
  gint64 wall_offset_ns;
} CapsymOrigin;

void capsym_origin_clear (CapsymOrigin *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymOrigin, capsym_origin_clear)

/* Each note adds the keys that it has. */
void capsym_origin_read_note (CapsymOrigin *self, const CapsymFrame *frame);
void capsym_origin_read_header (CapsymOrigin *self, const CapsymFileHeader *header,
                                gint64 begin_time);
void capsym_origin_write (const CapsymOrigin *self, CapsymWriter *writer, gint64 time);

/* Fills in the recorder, boot, architecture and kernel release of this machine. */
void capsym_origin_describe_this_boot (CapsymOrigin *self);

/* Whether the capture was recorded since this machine last started. */
gboolean capsym_origin_is_this_boot (const CapsymOrigin *self);
gboolean capsym_origin_is_same_boot (const CapsymOrigin *one, const CapsymOrigin *other);

/* Wall time less CLOCK_MONOTONIC, now. */
gint64 capsym_get_wall_offset_ns (void);
