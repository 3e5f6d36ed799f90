/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The table of functions and lines that Go's runtime needs, and that stripping therefore leaves. */
#pragma once

#include "files/capsym-elf-private.h"

/* Each is the first four bytes of the table since that release. */
#define CAPSYM_GO_1_2 0xfffffffb
#define CAPSYM_GO_1_16 0xfffffffa
#define CAPSYM_GO_1_18 0xfffffff0
#define CAPSYM_GO_1_20 0xfffffff1

typedef struct
{
  const CapsymElf *elf;
  CapsymCursor all;
  guint32 version;
  guint quantum;    /* the size of the shortest instruction */
  guint entry_size; /* of a function's address, or of its distance from `text_vaddr` */
  guint64 n_functions;
  guint64 text_vaddr;
  guint64 vaddr;

  /* Where the parts begin. */
  guint64 names, units, files, values, functions, index;
} CapsymGoTable;

typedef struct
{
  guint64 vaddr;
  guint64 end;
  const char *name;
  guint32 file_values, line_values, unit;
  guint32 start_line;    /* 0 before Go 1.20 */
  guint32 inline_values; /* 0 if nothing is inlined into it */
  guint32 inline_tree;   /* from the start of all functions' data */
} CapsymGoFunction;

/* Returns the bytes that @table lies in, or NULL if @elf has none. */
GBytes *capsym_go_table_find (CapsymGoTable *table, const CapsymElf *elf);

CapsymCursor capsym_go_table_seek (const CapsymGoTable *table, guint64 part, guint64 offset);
gboolean capsym_go_table_read_function (const CapsymGoTable *table, guint64 number,
                                        CapsymGoFunction *function);
gboolean capsym_go_table_find_function (const CapsymGoTable *table, guint64 vaddr,
                                        CapsymGoFunction *function);

/* The address of the runtime's `moduledata`, a list of pointers to the program's parts; or 0. */
guint64 capsym_go_table_find_module_data (const CapsymGoTable *table);
