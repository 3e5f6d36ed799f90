/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The form that sets a recording up. Its `ready` property says whether it is filled in. */
#pragma once

#include "app/capsym-job-private.h"

#define CAPSYM_TYPE_RECORD_PAGE (capsym_record_page_get_type ())
G_DECLARE_FINAL_TYPE (CapsymRecordPage, capsym_record_page, CAPSYM, RECORD_PAGE, AdwBin)

gboolean capsym_record_page_is_ready (CapsymRecordPage *self);

/* A job that records into its draft. The form's settings are remembered for the next start. */
CapsymJob *capsym_record_page_new_job (CapsymRecordPage *self, GError **error);

/* Changes the setting `waits` or `unwinding` as the banner advises. */
void capsym_record_page_follow_advice (CapsymRecordPage *self, const char *key);
