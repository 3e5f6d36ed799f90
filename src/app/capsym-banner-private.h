/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The warnings about what is shown, with a button for each remedy that the app can carry out. */
#pragma once

#include "app/capsym-scope-private.h"

#define CAPSYM_TYPE_BANNER (capsym_banner_get_type ())
G_DECLARE_FINAL_TYPE (CapsymBanner, capsym_banner, CAPSYM, BANNER, AdwBin)

/* What is known of a recording that the window has just made. */
typedef enum
{
  CAPSYM_RECORDED_HERE = 1 << 0,
  CAPSYM_RECORDED_IDLE = 1 << 1,    /* it hardly ran, and waits were not recorded */
  CAPSYM_RECORDED_FAILURE = 1 << 2, /* of the command */
} CapsymRecorded;

/* @warnings hold whatever the filter is, and may be NULL. */
GtkWidget *capsym_banner_new (CapsymScope *scope, const char *warnings, CapsymRecorded recorded);
