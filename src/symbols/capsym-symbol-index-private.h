/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* The symbol index holds the symbols by module, with all that the symbol table of stock Sysprof
 * cannot: time, source lines and reasons. It is stored as `__symbols_detail__` (docs/formats.md).
 */
#pragma once

#include "base/capsym-timed-range-map-private.h"
#include "capture/capsym-stack-private.h"
#include "symbols/capsym-module-private.h"

#define CAPSYM_INDEX_VERSION 1

/* Where and when part of a module was in memory. Those of one context and pid do not overlap. */
typedef struct
{
  CapsymSpan span;
  guint64 offset; /* in the module, of `span.start` */
  gint32 pid;     /* 0 in a context that all processes share */
  CapsymContext context;
  CapsymModule *module;
} CapsymMapping;

typedef struct
{
  GPtrArray *modules;
  GArray *mappings;
  CapsymRange kernel_range; /* for stacks without markers */
  GStringChunk *strings;    /* of an index that was read; its modules share them */
  GHashTable *range_maps;   /* by context and pid, once finished */
} CapsymSymbolIndex;

CapsymSymbolIndex *capsym_symbol_index_new (void);
void capsym_symbol_index_free (CapsymSymbolIndex *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymSymbolIndex, capsym_symbol_index_free)

CapsymModule *capsym_symbol_index_add_module (CapsymSymbolIndex *self, CapsymModuleKind kind,
                                              const char *path);

/* Prepares capsym_symbol_index_find_mapping(). No mapping may be added afterwards. */
void capsym_symbol_index_finish (CapsymSymbolIndex *self);

/* Also narrows @span to where and when the answer is the same. */
const CapsymMapping *capsym_symbol_index_find_mapping (const CapsymSymbolIndex *self,
                                                       CapsymContext context, gint32 pid,
                                                       guint64 address, gint64 time,
                                                       CapsymSpan *span);

static inline guint64
capsym_mapping_get_offset (const CapsymMapping *mapping, guint64 address)
{
  return address - mapping->span.start + mapping->offset;
}

/* What is at an address. */
typedef struct
{
  const CapsymFunction *function; /* a placeholder where there is no name; it has the module */
  const CapsymLine *line;         /* or NULL */
  guint64 offset;                 /* in the module; for a return address, that of the call */
  CapsymSpan span;                /* the answer for this address holds at these times */
} CapsymSymbolized;

/* Names @address, which lies in @mapping. FALSE if that offset was not sampled, unless
 * @searches_functions: then the slow search finds a sampled function around it, without a line. */
gboolean capsym_mapping_symbolize (const CapsymMapping *mapping, guint64 address,
                                   gboolean searches_functions, CapsymSymbolized *result);

GBytes *capsym_symbol_index_to_bytes (const CapsymSymbolIndex *self, GError **error);

/* The result is finished. A later version fails with G_IO_ERROR_NOT_SUPPORTED. */
CapsymSymbolIndex *capsym_symbol_index_new_from_bytes (GBytes *bytes, GError **error);

/* A module's functions, lines and offset ranges alone, as a floating dictionary, to pass between
 * processes. Ranges without a function are left out. */
GVariant *capsym_module_pack_tables (const CapsymModule *module);

/* Adds such functions and lines to @module, and the ranges to @ranges. FALSE if @tables is damaged.
 */
gboolean capsym_module_unpack_tables (CapsymModule *module, GVariant *tables, GArray *ranges);

/* The same, but the ranges that @module has already get the functions and lines. */
gboolean capsym_module_fill_ranges (CapsymModule *module, GVariant *tables);
