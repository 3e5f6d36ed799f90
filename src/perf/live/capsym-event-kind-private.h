/* The events that can be sampled, by the names that perf gives them. */
#pragma once

#include "base/capsym-private.h"

typedef struct
{
  const char *name;
  const char *alias; /* or NULL */
  guint32 type;
  guint64 config;
  gboolean is_occurrence; /* rare enough that by default each one is a sample */
  gboolean is_kernel_only;
} CapsymEventKind;

/* The error lists the names. */
const CapsymEventKind *capsym_event_kind_find (const char *name, GError **error);
