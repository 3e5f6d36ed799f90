/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The one step from a module to its verified ELF files: the code that ran, and its debug file. It
 * looks at the module's path, then by build id, and then asks debuginfod. It reads no symbol. */
#pragma once

#include "files/capsym-debug-search-private.h"
#include "files/capsym-elf-archive-private.h"
#include "symbols/capsym-module-private.h"

/* With neither `code` nor `debug`, nothing was found and `problem` says why. */
typedef struct
{
  CapsymElf *code;      /* NULL where only `previous` still tells the file's layout */
  CapsymElf *debug;     /* NULL if there is none, or `code` has all that one would give */
  char *build_id;       /* the module's, or NULL */
  const char *verified; /* a CAPSYM_VERIFIED_ keyword */
  CapsymProblem problem;
  char *problem_detail;
  CapsymDebugMiss miss; /* why `debug` is NULL, if a file was passed over */

  /* What the previous bundling stored for this very file, or NULL. */
  const CapsymModule *previous;

  /* For the files that only the DWARF names: dwz's, `.dwo` and `.dwp`. */
  CapsymDebugScope scope;

  /* Where the module is an archive, `code` is one member at a time. */
  guint64 code_offset; /* of `code` in the module */
  guint first_range;   /* the first of the module's offset ranges that lies in `code` */

  /* Private. */
  const GArray *ranges;
  CapsymArchive archive;
  CapsymDebugIndex *own_index;
  char *own_path;
} CapsymModuleFiles;

/* For a file or a vdso that a process mapped. @ranges are its sampled CapsymOffsetRange, and
 * @previous is what the previous bundling stored for it, or NULL. Borrows everything. */
void capsym_module_files_find (CapsymModuleFiles *self, const CapsymFileLocator *file_locator,
                               const CapsymFileIdentity *identity, const GArray *ranges,
                               const CapsymModule *previous, CapsymProgress *progress);

/* For a kernel module. @build_id may be NULL. Having no file is a problem only on FreeBSD, which
 * has no kallsyms. */
void capsym_module_files_find_for_kernel (CapsymModuleFiles *self,
                                          const CapsymFileLocator *file_locator, const char *name,
                                          const char *build_id, CapsymProgress *progress);

/* For a file that the user gave, such as vmlinux. */
void capsym_module_files_find_for_given (CapsymModuleFiles *self, CapsymFile *file,
                                         const CapsymSymbolOptions *options,
                                         CapsymProgress *progress);

/* Moves on to an archive's next sampled member. Returns FALSE if there is none. */
gboolean capsym_module_files_next_member (CapsymModuleFiles *self);

/* Whether either file was written to since it was opened. */
gboolean capsym_module_files_have_changed (const CapsymModuleFiles *self);

void capsym_module_files_clear (CapsymModuleFiles *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymModuleFiles, capsym_module_files_clear)
