/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Parsing one ELF file and its debug file for the names and lines of its sampled addresses. It
 * runs in a worker process; capsym-elf-module.c is the other side. */
#pragma once

#include "base/capsym-sort-private.h"
#include "base/worker/capsym-task-private.h"
#include "files/capsym-debug-search-private.h"
#include "symbols/capsym-module-private.h"

typedef struct
{
  guint64 vaddr;
  CapsymOffsetRange *range;
} CapsymElfAddress;

typedef struct
{
  CapsymTaskContext *context;
  CapsymModule *module;
  CapsymModule *previous; /* or NULL */
  CapsymElf *code;        /* the file that ran; NULL where only `previous` knows its layout */
  CapsymElf *debug;       /* or NULL */
  CapsymElf *shared;      /* the file of dwz that the DWARF links to, or NULL */
  CapsymDebugMiss miss;
  gboolean is_vdso;
  gboolean wants_lines;
  gboolean demangles;
  guint n_threads;
  GHashTable *folded; /* CapsymFoldedCode by its CapsymFunction, or NULL */
  GArray *addresses;  /* sorted */
  guint n_demangle_timeouts;
} CapsymElfJob;

/* Its request is the three files, the tables of `previous`, each address's module offset and
 * virtual address, and the settings. Its reply is the module's tables, `names_from`,
 * `problem`, `problem_detail` and `lines_problem`. It asks for `.dwo` files by their name and by
 * how many it has refused, and for `.dwp` files by the name "". */
extern const CapsymTask capsym_elf_task;

/* The file whose DWARF gives the lines, or NULL. */
static inline const CapsymElf *
capsym_elf_choose_dwarf (const CapsymElf *code, const CapsymElf *debug)
{
  return capsym_elf_has_dwarf (code) ? code : capsym_elf_has_dwarf (debug) ? debug : NULL;
}

/* The index of the first of @addresses, whose items start with one, that is at or past @vaddr. */
static inline guint
capsym_elf_addresses_find (const GArray *addresses, guint64 vaddr)
{
  return vaddr > 0 ? capsym_count_up_to (addresses->data, addresses->len,
                                         g_array_get_element_size ((GArray *)addresses), vaddr - 1)
                   : 0;
}

char *capsym_elf_job_dup_name (CapsymElfJob *self, const char *symbol);

/* Gives each address a function or a placeholder, and says why any has no name. */
void capsym_elf_job_name (CapsymElfJob *self);

/* Gives the addresses their lines from the DWARF in @elf, or says why not. */
void capsym_elf_job_add_lines (CapsymElfJob *self, const CapsymElf *elf);

/* Names the addresses that have no function from a Go program's own table, and with @wants_lines
 * gives all their lines. Returns whether there is such a table. */
gboolean capsym_elf_job_read_go_table (CapsymElfJob *self, gboolean wants_lines);
