/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The settings of a recording, as a key file. The form writes them and remembers them, and the
 * helper that records the whole system gets them too. So this uses no GTK. */
#pragma once

#include "capsym.h"

#define CAPSYM_SETTINGS_GROUP "Recording"
#define CAPSYM_DEFAULT_FREQUENCY 999

/* A setting that is absent is off. */
gboolean capsym_settings_get_switch (GKeyFile *settings, const char *key);

/* The CapsymSource for them, in the order in which to add them. */
GPtrArray *capsym_settings_list_sources (GKeyFile *settings, gboolean has_command);
