/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* What the user chose about finding and resolving symbols: CapsymSymbolsSource's properties. */
#pragma once

#include "base/capsym-private.h"

/* Paths that were not given are NULL. */
typedef struct
{
  char *sysroot;
  char **debug_dirs;
  char *kallsyms;
  char *modules;
  char *vmlinux;
  char *guest_kallsyms;
  char *guest_modules;
  char *guestmount;
  guint64 kernel_start;
  guint64 kernel_end;
  gboolean user_only;
  gboolean lines;
  gboolean demangle;
  gboolean debuginfod;
  gboolean embeds_source;
  gboolean embeds_code;
  guint jobs;
} CapsymSymbolOptions;
