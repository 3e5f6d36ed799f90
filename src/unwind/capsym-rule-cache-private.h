/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Finds the rules for an address of a process, and remembers them. It stays on one thread. */
#pragma once

#include "files/capsym-file-private.h"
#include "process/capsym-process-private.h"
#include "unwind/capsym-functions-private.h"
#include "unwind/capsym-generated-code-private.h"
#include "unwind/capsym-jit-frames-private.h"
#include "unwind/capsym-rules-private.h"

typedef struct _CapsymRuleCache CapsymRuleCache;

/* Where the mapped files come from. */
typedef struct
{
  /* Returns a key for the map's file that is valid as long as the unwinder, or NULL for no file. */
  gconstpointer (*identify) (const CapsymMap *map, gpointer user_data);

  /* Returns that file, or NULL. */
  CapsymFile *(*open) (gconstpointer identity, gpointer user_data);
  gpointer user_data;

  /* Optional. Returns the jitdump that @map announces, or NULL. */
  CapsymJitFrames *(*open_jitdump) (const CapsymMap *map, gpointer user_data);
  CapsymGeneratedCode *generated_code; /* or NULL */
} CapsymUnwindFiles;

CapsymRuleCache *capsym_rule_cache_new (const char *architecture, const CapsymUnwindFiles *files);
void capsym_rule_cache_free (CapsymRuleCache *self);

/* Chooses the process that lookups are about, and ends the life of the rules returned so far.
 * @machine is that of the sample's registers, or NULL if it has none to unwind. @process is NULL if
 * none of its maps is known. @time is the sample's. */
void capsym_rule_cache_select (CapsymRuleCache *self, const CapsymMachine *machine,
                               const CapsymProcess *process, gint64 time);

/* For when @pid has ended, or has come to mean another address space. */
void capsym_rule_cache_forget (CapsymRuleCache *self, gint32 pid);

/* Closes the files for whose identity @is_released returns TRUE. It gets their `user_data`. */
typedef gboolean (*CapsymIsReleasedFunc) (gconstpointer identity, gpointer user_data);
void capsym_rule_cache_close_files (CapsymRuleCache *self, CapsymIsReleasedFunc is_released);

/* NULL if @address is outside every executable mapping. */
const CapsymUnwindRules *capsym_rule_cache_find (CapsymRuleCache *self, guint64 address,
                                                 gboolean is_return);

/* Whether @address is surely in a file, and in none of its entries. This is far quicker than
 * finding its rules, since one answer holds for most of the file. */
gboolean capsym_rule_cache_is_called_code (CapsymRuleCache *self, guint64 address);

/* As capsym_cfi_is_start_code(). */
gboolean capsym_rule_cache_is_start_code (CapsymRuleCache *self, guint64 address);

/* As capsym_cfi_get_functions(), for the file in which @address is at @file_offset. */
CapsymFunctions *capsym_rule_cache_get_functions (CapsymRuleCache *self, guint64 address,
                                                  gboolean is_return, guint64 *file_offset);
