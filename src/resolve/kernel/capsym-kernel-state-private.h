/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A kernel's symbols and modules at one moment. Any thread may read it. */
#pragma once

#include "symbols/capsym-kallsyms-private.h"

typedef struct
{
  guint64 start;
  guint64 end;
  char *name;

  /* These two are known only for a module of the running kernel. */
  char *build_id;
  guint64 load_id; /* differs each time that the module is loaded */
} CapsymKernelModule;

typedef struct
{
  CapsymKallsyms *kallsyms; /* or NULL */
  GArray *modules;          /* sorted CapsymKernelModule, or NULL if there is no list */
  gint64 from;              /* code that the previous state lacks was loaded after this time */
} CapsymKernelState;

void capsym_kernel_state_clear (CapsymKernelState *self);

/* Reads the format of /proc/modules, leaving out modules whose address is hidden. @odd_line,
 * if given, gets the first line that could not be read. Error messages are clauses of a
 * sentence. */
GArray *capsym_kernel_modules_parse (GBytes *text, char **odd_line, GError **error);
GArray *capsym_kernel_modules_read (const char *path, char **odd_line, GError **error);

/* The module of this name and start in @modules, which may be NULL. */
const CapsymKernelModule *capsym_kernel_modules_find (const GArray *modules, const char *name,
                                                      guint64 start);
