/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* From a map to the bytes of the file that ran, by the rules in docs/missing-names.md. */
#pragma once

#include "files/capsym-debug-index-private.h"
#include "files/capsym-file-store-private.h"
#include "files/capsym-kernel-modules-private.h"
#include "files/capsym-mounts-private.h"
#include "files/capsym-symbol-options-private.h"
#include "symbols/capsym-problem-private.h"

/* Keywords for why a file is the right one. */
#define CAPSYM_VERIFIED_HELD "held"
#define CAPSYM_VERIFIED_BUILD_ID "build-id"
#define CAPSYM_VERIFIED_SYSROOT "sysroot"
#define CAPSYM_VERIFIED_INODE "inode"
#define CAPSYM_VERIFIED_BOOT "same-boot"
#define CAPSYM_VERIFIED_GIVEN "given"

typedef struct
{
  CapsymCapture *capture;
  const CapsymSymbolOptions *options;
  CapsymFileStore *store; /* NULL unless the recording was ours and has just ended */
  gboolean is_this_boot;
  CapsymMounts *mounts;
  GHashTable *identities;
  CapsymDebugIndex *debug_index;
  CapsymKernelModuleIndex *kernel_modules;
} CapsymFileLocator;

/* All that the capture tells about which file a map had. Equal ones are one object. */
typedef struct
{
  char *path;
  char *build_id;
  guint64 inode;
  CapsymHeldFile *held;
  GArray *host_paths;    /* where the host may have it: CapsymHostPath, likeliest first */
  GArray *debug_folders; /* its container's debug folders, as CapsymHostPath, or NULL */
  gboolean is_contained; /* its process saw other files than the host does */
  gboolean is_vdso;
  gboolean is_compat_vdso; /* the vdso of a 32-bit process */
  gint64 written_wall_ns;  /* of the file that is there now, or 0 */
  gboolean predates_file;  /* that file was written after this map was made */
} CapsymFileIdentity;

typedef struct
{
  CapsymFile *file; /* NULL if it was not found */
  const char *verified;
  CapsymProblem problem; /* why it was not found */
  char *problem_detail;
} CapsymLocatedFile;

/* Borrows everything. @is_live says that the capture was recorded here just now. */
CapsymFileLocator *capsym_file_locator_new (CapsymCapture *capture,
                                            const CapsymProcessTable *processes,
                                            const CapsymSymbolOptions *options,
                                            CapsymFileStore *store, gboolean is_live);
void capsym_file_locator_free (CapsymFileLocator *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymFileLocator, capsym_file_locator_free)

/* @map is of a file or of the vdso. For one thread at a time. */
const CapsymFileIdentity *capsym_file_locator_identify (CapsymFileLocator *self,
                                                        const CapsymMap *map);

/* Any thread may call the rest. */
void capsym_file_locator_open (const CapsymFileLocator *self, const CapsymFileIdentity *identity,
                               CapsymLocatedFile *found);

/* The latest wall time that a time of the capture can stand for, or G_MININT64 if unknown. */
gint64 capsym_file_locator_get_wall_time (const CapsymFileLocator *self, gint64 time);

void capsym_located_file_clear (CapsymLocatedFile *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (CapsymLocatedFile, capsym_located_file_clear)
