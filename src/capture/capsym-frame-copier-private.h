/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Copies the frames of one capture into another that has frames of its own. Jitmap addresses and
 * counter ids get new numbers, and the byte order becomes the writer's. Symbols, index frames and
 * the notes about the recording and its events are left out. For one thread at a time. */
#pragma once

#include "capture/capsym-sample-private.h"
#include "capture/capsym-writer-private.h"

typedef struct _CapsymFrameCopier CapsymFrameCopier;

/* Either function may be NULL, which changes nothing. */
typedef struct
{
  gboolean swap; /* of the frames that are read */
  gint64 time_shift_ns;

  /* For the id of a process or a thread. */
  gint32 (*renumber) (gint32 id, gpointer user_data);

  /* For an embedded file. Returns NULL to leave it out. */
  char *(*rename) (const char *path, gpointer user_data);
  gpointer user_data;
} CapsymFrameCopierOptions;

/* Borrows @writer. */
CapsymFrameCopier *capsym_frame_copier_new (CapsymWriter *writer,
                                            const CapsymFrameCopierOptions *options);
void capsym_frame_copier_free (CapsymFrameCopier *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymFrameCopier, capsym_frame_copier_free)

/* Returns FALSE for a frame that it cannot copy: a malformed one, an extra sample, or one of the
 * other byte order whose layout is not known. */
gboolean capsym_frame_copier_add (CapsymFrameCopier *self, const CapsymFrame *frame);

/* Copies a sample as one of the writer's event @event_id. */
void capsym_frame_copier_add_sample (CapsymFrameCopier *self, const CapsymSample *sample,
                                     guint event_id);

/* Writes the allocation or trace @frame anew, with the addresses of @sample. */
void capsym_frame_copier_add_with_stack (CapsymFrameCopier *self, const CapsymFrame *frame,
                                         const CapsymSample *sample);

/* For a jitmap entry that the caller has written itself, before any stack that has it. */
void capsym_frame_copier_set_jitmap_address (CapsymFrameCopier *self, guint64 address,
                                             guint64 new_address);

/* What an address of a stack becomes. */
guint64 capsym_frame_copier_map_address (CapsymFrameCopier *self, guint64 address);
