/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The --json outputs. */
#pragma once

#include "capture/capsym-stack-ends-private.h"
#include "cli/capsym-cli-private.h"

/* Returns the exit status, after printing why if this build has no JSON. */
int capsym_json_check_option (gboolean is_given);

#if HAVE_JSON
void capsym_json_add_number (JsonBuilder *builder, const char *name, guint64 value);
void capsym_json_add_id (JsonBuilder *builder, const char *name, gint64 value);

/* A hexadecimal string, since many readers keep only 53 bits of a number. */
void capsym_json_add_address (JsonBuilder *builder, const char *name, guint64 value);

/* Takes raw bytes. What is not known, NULL, is left out. */
void capsym_json_add_string (JsonBuilder *builder, const char *name, const char *value);

/* The nick of an enum's @value. */
void capsym_json_add_enum (JsonBuilder *builder, const char *name, GType type, int value);

/* The member `stacks`. */
void capsym_json_add_stack_ends (JsonBuilder *builder, const CapsymStackEnds *ends);

/* What was recorded, and what the recording missed. @stack_warnings, if any, go after the
 * profile's own. */
void capsym_json_add_recording (JsonBuilder *builder, CapsymProfile *profile,
                                const GPtrArray *stack_warnings);

/* An object whose last member is a list, printed an item to a line as the items are built, because
 * millions of them would not fit in memory as one tree. */
typedef struct
{
  JsonBuilder *builder; /* has the next item open */
  gboolean has_items;
} CapsymJsonList;

/* @builder has the outer object open. */
CapsymJsonList capsym_json_list_begin (JsonBuilder *builder, const char *name);
void capsym_json_list_print_item (CapsymJsonList *self);
void capsym_json_list_end (const CapsymJsonList *self);
#endif
