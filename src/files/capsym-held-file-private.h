/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Held files: the files that a recording keeps readable, even if they are deleted or rewritten. Any
 * thread may use them.
 *
 * A package's file is only kept open, because package managers replace files and never write into
 * them. Any other is copied in the background and then closed. */
#pragma once

#include "files/capsym-file-copies-private.h"

typedef struct _CapsymHeldFileSet CapsymHeldFileSet;

/* One version of one file. It lasts as long as its set. */
typedef struct
{
  CapsymHeldFileSet *set;
  struct stat status;
  char *build_id; /* or NULL */

  /* Private, and guarded by the set's mutex. */
  CapsymFile *file;
  guint n_users;
  gboolean was_taken;
  gboolean is_counted; /* among the set's open files */
  gboolean stays_open; /* and is not copied */
  GSList *debug_files; /* the CapsymHeldFile of what may be its debug files */
} CapsymHeldFile;

/* At most @max_open files are kept open. */
CapsymHeldFileSet *capsym_held_file_set_new (guint max_open);
void capsym_held_file_set_free (CapsymHeldFileSet *self);

/* Starts holding files; before this, the set only tells their versions apart. Borrows @copies. */
void capsym_held_file_set_start_keeping (CapsymHeldFileSet *self, CapsymFileCopies *copies);

/* Ends the copying. What was not copied yet stays open. */
void capsym_held_file_set_finish (CapsymHeldFileSet *self);

/* The one object for this version of @file. */
CapsymHeldFile *capsym_held_file_set_identify (CapsymHeldFileSet *self, CapsymFile *file);

/* Counts a user, such as a map, and returns TRUE; unless @only_if_used and there is none. */
gboolean capsym_held_file_use (CapsymHeldFile *self, gboolean only_if_used);
gboolean capsym_held_file_is_used (CapsymHeldFile *self);

/* With its last user, the bytes and the debug files are released. It can then be taken again. */
void capsym_held_file_unuse (CapsymHeldFile *self);

/* Keeps @file open, and returns TRUE; unless it was taken before, or the set is not keeping. The
 * caller then calls capsym_held_file_copy(), which may take long, after any urgent work. */
gboolean capsym_held_file_take (CapsymHeldFile *self, CapsymFile *file, gboolean *is_packaged);

/* Copies a file after capsym_held_file_take(): at once if too many are open, else in the
 * background. */
void capsym_held_file_copy (CapsymHeldFile *self, CapsymFile *file);

/* The bytes as they were when mapped, or NULL if they could not be kept. */
CapsymFile *capsym_held_file_open (CapsymHeldFile *self);

/* Keeps @file too, as what may be one of its debug files. */
void capsym_held_file_add_debug_file (CapsymHeldFile *self, CapsymFile *file);

/* The files that lay where its debug files would, unverified. NULL past the last. */
CapsymHeldFile *capsym_held_file_get_debug_file (CapsymHeldFile *self, guint index);
