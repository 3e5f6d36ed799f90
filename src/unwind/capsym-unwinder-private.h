/* From a thread's registers and the top of its stack to its callers. It stays on one thread. */
#pragma once

#include "base/capsym-cursor-private.h"
#include "files/capsym-file-private.h"
#include "process/capsym-live-processes-private.h"

typedef struct _CapsymUnwinder CapsymUnwinder;

/* Where the mapped files come from. */
typedef struct
{
  /* Returns a key for the map's file that is valid as long as the unwinder, or NULL for no file. */
  gconstpointer (*identify) (const CapsymMap *map, gpointer user_data);

  /* Returns that file, or NULL. */
  CapsymFile *(*open) (gconstpointer identity, gpointer user_data);
  gpointer user_data;
} CapsymUnwindFiles;

/* A sample's user space, as perf_event gives it. */
typedef struct
{
  gboolean is_32_bit;
  guint64 perf_mask;
  CapsymCursor registers;
  CapsymCursor stack;
  CapsymCursor chain; /* the callers that the kernel found by frame pointers, if it was asked to */
} CapsymUserState;

/* @architecture is that of the kernel that takes the samples, as `uname -m`. */
CapsymUnwinder *capsym_unwinder_new (const char *architecture, const CapsymUnwindFiles *files);
void capsym_unwinder_free (CapsymUnwinder *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymUnwinder, capsym_unwinder_free)

/* Where the thread was. FALSE if this sample cannot be unwound. */
gboolean capsym_unwinder_get_pc (const CapsymUnwinder *self, const CapsymUserState *state,
                                 guint64 *pc);

/* For a sample that capsym_unwinder_get_pc() accepts. Writes its callers, all inside @process, with
 * a context marker before each that is no return address. Returns how many entries it wrote. */
guint capsym_unwinder_unwind (CapsymUnwinder *self, const CapsymUserState *state,
                              const CapsymProcess *process, guint64 *callers, guint max_callers);

/* The same from the kernel's chain alone, for any sample. */
guint capsym_follow_chain (CapsymCursor chain, const CapsymProcess *process, guint64 *callers,
                           guint max_callers);
