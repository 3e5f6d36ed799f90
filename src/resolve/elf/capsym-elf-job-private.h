/* The work on one ELF file: its sampled addresses, and the files that can tell about them. */
#pragma once

#include "base/capsym-sort-private.h"
#include "files/capsym-debug-search-private.h"
#include "resolve/capsym-resolver-private.h"

typedef struct
{
  guint64 vaddr;
  CapsymOffsetRange *range;
} CapsymElfAddress;

typedef struct
{
  const CapsymResolveRequest *request;
  CapsymDebugScope scope;
  const CapsymModule *previous; /* or NULL */
  const CapsymElf *code;        /* the file that ran; NULL where only `previous` knows its layout */
  CapsymElf *debug;             /* or NULL */
  gboolean is_vdso;
  GArray *addresses; /* sorted */
  guint n_demangle_timeouts;
} CapsymElfJob;

/* The index of the first of @addresses that is at or past @vaddr. */
static inline guint
capsym_elf_addresses_find (const GArray *addresses, guint64 vaddr)
{
  return vaddr > 0 ? capsym_count_up_to (addresses->data, addresses->len,
                                         g_array_get_element_size ((GArray *)addresses), vaddr - 1)
                   : 0;
}

char *capsym_elf_job_dup_name (CapsymElfJob *self, const char *symbol);

/* Gives each spot a function or a placeholder, and says why any has no name. */
void capsym_elf_job_name (CapsymElfJob *self);

/* Gives the spots their lines from the DWARF in @elf, or says why not. */
void capsym_elf_job_add_lines (CapsymElfJob *self, const CapsymElf *elf);

/* Names the spots that have no function from a Go program's own table, and with @wants_lines gives
 * all their lines. Returns whether there is such a table. */
gboolean capsym_elf_job_read_go_table (CapsymElfJob *self, gboolean wants_lines);
