/* The events that can be sampled, by the names that perf gives them. */
#pragma once

#include "base/capsym-private.h"

typedef struct
{
  const char *name;
  const char *alias; /* or NULL */
  guint32 type;
  guint64 config;
  gboolean is_occurrence; /* seldom enough for each one to be a sample */
  gboolean is_kernel_only;
} CapsymEventKind;

/* The error lists the names. */
const CapsymEventKind *capsym_event_kind_find (const char *name, GError **error);
