/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Parsing one ELF file and its debug file for the names and lines of its sampled addresses. */
#pragma once

#include "base/capsym-sort-private.h"
#include "files/capsym-module-files-private.h"
#include "resolve/capsym-resolver-private.h"

typedef struct
{
  guint64 vaddr;
  CapsymOffsetRange *range;
} CapsymElfAddress;

typedef struct
{
  const CapsymResolveRequest *request;
  const CapsymDebugScope *scope;
  const CapsymModule *previous; /* or NULL */
  const CapsymElf *code;        /* the file that ran; NULL where only `previous` knows its layout */
  const CapsymElf *debug;       /* or NULL */
  gboolean is_vdso;
  const CapsymModuleFiles *files;
  GHashTable *folded; /* CapsymFoldedCode by its CapsymFunction, or NULL */
  GArray *addresses;  /* sorted */
  guint n_demangle_timeouts;
} CapsymElfJob;

/* Names the module of @request from @files, or records why there are none. Module offsets are file
 * offsets. */
void capsym_elf_name_module (const CapsymResolveRequest *request, CapsymModuleFiles *files);

/* The same for a kernel image, where a module offset is an address of the file plus @load_bias. */
void capsym_elf_name_image (const CapsymResolveRequest *request, const CapsymModuleFiles *files,
                            guint64 load_bias);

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
