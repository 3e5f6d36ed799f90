/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A window shows its job while it has one, else its document, else the recording form. */
#pragma once

#include "app/capsym-banner-private.h"
#include "app/capsym-output-tail-private.h"
#include "app/capsym-progress-page-private.h"
#include "app/capsym-record-page-private.h"

#define CAPSYM_TYPE_WINDOW (capsym_window_get_type ())
G_DECLARE_FINAL_TYPE (CapsymWindow, capsym_window, CAPSYM, WINDOW, AdwApplicationWindow)

/* An action that the user asked for, and that waits for a dialog or a job to finish.
 * DISCARD_AND_CLOSE and KEEP_AND_CLOSE cannot be cancelled. */
typedef enum
{
  CAPSYM_PENDING_NONE,
  CAPSYM_PENDING_NEW_RECORDING,
  CAPSYM_PENDING_RECORD_AGAIN,
  CAPSYM_PENDING_CLOSE,
  CAPSYM_PENDING_DISCARD_AND_CLOSE,
  CAPSYM_PENDING_KEEP_AND_CLOSE,
} CapsymPendingAction;

struct _CapsymWindow
{
  AdwApplicationWindow parent_instance;

  AdwWindowTitle *title;
  GtkWidget *new_button;
  GtkWidget *open_button;
  GtkDropDown *event_chooser;
  GtkWidget *record_button;
  GtkWidget *save_button;
  GtkWidget *again_button;
  AdwToastOverlay *toasts;
  GtkStack *pages;
  CapsymRecordPage *record_page;
  CapsymProgressPage *progress_page;
  AdwBin *viewer_bin;

  CapsymDocument *document;
  CapsymScope *scope;       /* of the document */
  CapsymRecorded recorded;  /* 0 if the document was not recorded in this window */
  CapsymOutputTail *output; /* of the command that was */
  CapsymJob *job;
  const char *failure_heading;
  void (*on_job_done) (CapsymWindow *self, CapsymJob *job, gpointer outcome);
  CapsymPendingAction pending;
  GtkWindow *question;
};

/* Gets the outcome of a job that succeeded. */
typedef void (*CapsymJobDoneFunc) (CapsymWindow *self, CapsymJob *job, gpointer outcome);

CapsymWindow *capsym_window_new (GtkApplication *app);

/* Opens @file here if the window is empty, or else in a new one. */
void capsym_window_open (CapsymWindow *self, GFile *file);

/* Closes without a question. What is unsaved stays, to be recovered. */
void capsym_window_abandon (CapsymWindow *self);

/* The rest is shared by the window's own files. */

static inline gboolean
capsym_window_is_viewing (const CapsymWindow *self)
{
  return self->job == NULL && self->document != NULL;
}

/* Takes @job. */
void capsym_window_run (CapsymWindow *self, CapsymJob *job, const char *failure_heading,
                        CapsymJobDoneFunc on_done);
void capsym_window_show_document (CapsymWindow *self, CapsymJob *job, gpointer document);
void capsym_window_update (CapsymWindow *self);
void capsym_window_toast (CapsymWindow *self, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* capsym-window-events.c: the drop-down of a capture's events. */
void capsym_window_list_events (CapsymWindow *self);
void capsym_window_update_event_chooser (CapsymWindow *self);
void capsym_window_on_event_chosen (CapsymWindow *self);

/* capsym-window-record.c */
void capsym_window_add_record_actions (CapsymWindow *self);

/* capsym-window-files.c */
void capsym_window_add_file_actions (CapsymWindow *self);

/* capsym-window-leave.c: carries out the pending action, first asking if it would lose a
 * recording. */
void capsym_window_run_pending (CapsymWindow *self);
void capsym_window_cancel_pending (CapsymWindow *self);
