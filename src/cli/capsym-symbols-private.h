/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What `capsym symbols` prints, as text or as JSON. */
#pragma once

#include "cli/capsym-json-private.h"
#include "profile/capsym-lookup-private.h"

typedef struct
{
  CapsymSymbolizer *symbolizer;
  gboolean has_heading;
#if HAVE_JSON
  CapsymJsonList list; /* without a builder for text */
#endif
} CapsymListing;

/* @name is that of the list in JSON. */
CapsymListing capsym_listing_begin (CapsymSymbolizer *symbolizer, gboolean json, const char *name);
void capsym_listing_end (CapsymListing *self);

/* @query is what was asked for, or NULL. */
void capsym_listing_print_match (CapsymListing *self, const CapsymAddressMatch *match,
                                 const char *query);

/* @maps has CapsymMap. */
void capsym_listing_print_process (CapsymListing *self, const CapsymProcess *process,
                                   const GPtrArray *maps);
