/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The generated functions of one process, from its perf maps and its jitdumps. */
#pragma once

#include "base/capsym-timed-range-map-private.h"
#include "files/capsym-file-private.h"

/* How many functions that may have been at one address are looked at. */
#define CAPSYM_MAX_JIT_CANDIDATES 16

typedef struct _CapsymJitTable CapsymJitTable;

/* The functions of one script or the like; or those of a file whose names tell none. */
typedef struct
{
  const CapsymJitTable *table;
  const char *path;
  const char *names_from; /* a keyword */
} CapsymJitModule;

/* A record of a jitdump that has a function's lines. */
typedef struct
{
  const CapsymFile *file; /* NULL if there is none */
  guint64 offset;
  guint64 address; /* what the record's addresses count from */
  gboolean swap;
  gboolean is_from_v8;
} CapsymJitLines;

typedef struct
{
  guint64 offset; /* in the table, where functions lie end to end, since addresses are reused */
  guint64 address;
  guint64 size;

  /* It took these addresses at a time in between. A jitdump's times are exact: both are equal. */
  gint64 after;
  gint64 by;

  const char *name; /* NULL for code that only ends the function that was there */
  const CapsymJitModule *module;
  CapsymJitLines lines;
} CapsymJitSymbol;

struct _CapsymJitTable
{
  gboolean keeps_raw_names;
  GArray *symbols; /* by offset, and so in the order of their files */
  guint64 size;    /* of them all */
  GStringChunk *names;
  GHashTable *modules; /* CapsymJitModule by path */
  GPtrArray *files;    /* that have lines */
  const char *refusal; /* why a file was not used, or NULL */

  /* For addresses at which several functions may have been; its path is NULL if there are no
   * symbols. */
  CapsymJitModule ambiguous;

  /*< private >*/
  CapsymTimedRangeMap *exact; /* the symbols whose time is exact, by address and time */
  gint64 last_exact_time;
  GPtrArray *inexact;                    /* the others; their times do not decrease */
  CapsymTimedRangeMap *inexact_by_index; /* its "times" are indices of `inexact` */
};

/* The functions that may have been at an address, newest first. */
typedef struct
{
  guint count;
  const CapsymJitSymbol *symbols[CAPSYM_MAX_JIT_CANDIDATES];
} CapsymJitCandidates;

CapsymJitTable *capsym_jit_table_new (gboolean keeps_raw_names);
void capsym_jit_table_free (CapsymJitTable *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymJitTable, capsym_jit_table_free)

/* @symbol's name is the JIT's own. @file describes it, and is of the kind @names_from. */
void capsym_jit_table_add (CapsymJitTable *self, CapsymJitSymbol symbol, const CapsymFile *file,
                           const char *names_from);

/* Prepares look-ups. Nothing may be added afterwards. */
void capsym_jit_table_finish (CapsymJitTable *self);

/* Also narrows @span to where and when the answer is the same. */
void capsym_jit_table_lookup (const CapsymJitTable *self, guint64 address, gint64 time,
                              CapsymSpan *span, CapsymJitCandidates *found);

/* What a look-up found that gave @count candidates, of which @newest was the first. */
void capsym_jit_table_list_candidates (const CapsymJitTable *self, const CapsymJitSymbol *newest,
                                       guint64 address, guint count, CapsymJitCandidates *found);
