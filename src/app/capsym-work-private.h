/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Work for one page, done on another thread. Unlike a job, it does not take the window over. */
#pragma once

#include "app/capsym-app-private.h"

/* Each kind of work uses the fields that it needs. */
typedef struct
{
  CapsymProfile *profile;
  CapsymFilter *filter;
  CapsymEntry *entry;
  char *text;
  guint number;
} CapsymWorkInput;

typedef struct
{
  /* Returns the result, or NULL with @error. */
  gpointer (*run) (const CapsymWorkInput *input, GCancellable *cancellable, GError **error);
  GDestroyNotify free_result;

  /* On the window's thread. It borrows @result, or else gets @error. */
  void (*done) (gpointer owner, gpointer result, const GError *error);
} CapsymWork;

/* Cancels the work in @slot, and starts @work there with a copy of @input. */
void capsym_work_start (GCancellable **slot, const CapsymWork *work, const CapsymWorkInput *input,
                        gpointer owner);

/* `done` is then not called, so an owner must do this when it is disposed. */
void capsym_work_cancel (GCancellable **slot);
