/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Shows a job: the time and samples of a recording with Stop, or else progress with Cancel. */
#pragma once

#include "app/capsym-job-private.h"

#define CAPSYM_TYPE_PROGRESS_PAGE (capsym_progress_page_get_type ())
G_DECLARE_FINAL_TYPE (CapsymProgressPage, capsym_progress_page, CAPSYM, PROGRESS_PAGE, AdwBin)

/* @job may be NULL. */
void capsym_progress_page_set_job (CapsymProgressPage *self, CapsymJob *job);
