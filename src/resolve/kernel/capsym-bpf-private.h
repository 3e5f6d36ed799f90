/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The BPF programs that are loaded now. kallsyms has their names but not their sizes. */
#pragma once

#include "base/capsym-private.h"

typedef struct
{
  guint64 start;
  guint64 end;
  gint64 load_time;
} CapsymBpfCode;

/* The CapsymBpfCode of each function of the loaded programs. Only root gets any. */
GArray *capsym_bpf_list_code (void);
