/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* An open capture with all that the pages show of it, and the jobs that make and write one. */
#pragma once

#include "app/capsym-draft-private.h"
#include "app/capsym-job-private.h"

/* Lighter calls count only in their callers. The whole tree of a million samples can take 250 MB.
 */
#define CAPSYM_MIN_TREE_PERCENT 0.002

#define CAPSYM_TYPE_DOCUMENT (capsym_document_get_type ())
G_DECLARE_FINAL_TYPE (CapsymDocument, capsym_document, CAPSYM, DOCUMENT, GObject)

struct _CapsymDocument
{
  GObject parent_instance;

  char *name;          /* shown in the window */
  char *original;      /* the user's own file, which only Save writes; NULL for a new recording */
  CapsymDraft *draft;  /* the capture's file; NULL when `original` is read directly */
  gboolean is_unsaved; /* closing would lose a recording or newly bundled symbols */

  CapsymCapture *capture;
  GPtrArray *events;    /* CapsymEvent: the default one, and all that have samples */
  CapsymCapture *saved; /* the same under its new name, after Save As */
  CapsymFilter *filter;
  CapsymProfile *profile; /* with that filter, and its tree */
};

/* These jobs give a new document. @path is a capture or a perf.data file. */
CapsymJob *capsym_document_new_open_job (const char *path);
CapsymJob *capsym_document_new_draft_job (CapsymDraft *draft);
CapsymJob *capsym_document_new_bundle_job (CapsymDocument *self, const char *debug_folder);

/* Makes @profile ready to be a document's. */
gboolean capsym_document_read_tree (CapsymProfile *profile, GCancellable *cancellable,
                                    GError **error);

/* This job gives the capture that it wrote, for capsym_document_set_saved(). */
CapsymJob *capsym_document_new_save_job (CapsymDocument *self, const char *path);

CapsymJob *capsym_document_new_export_job (CapsymDocument *self, const char *path,
                                           CapsymFormat format);

void capsym_document_set_saved (CapsymDocument *self, const char *path, CapsymCapture *capture);
void capsym_document_drop_draft (CapsymDocument *self);

/* The document's name, with its extension replaced by @suffix. */
char *capsym_document_dup_output_name (CapsymDocument *self, const char *suffix);
