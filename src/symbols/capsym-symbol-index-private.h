/* The symbols with all that `__symbols__` cannot hold: modules, time and source lines. The stored
 * form is `__symbols_detail__`, which docs/formats.md specifies. */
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
  gint32 pid;     /* 0 outside CAPSYM_CONTEXT_USER, where all processes share the code */
  CapsymContext context;
  CapsymModule *module;
} CapsymMapping;

typedef struct
{
  GPtrArray *modules;
  GArray *mappings;
  CapsymRange kernel_range; /* for stacks without markers */
  GStringChunk *strings;    /* those of the rows that were read, which modules share */
  GHashTable *range_maps;   /* by context and pid, once indexed */
} CapsymSymbolIndex;

CapsymSymbolIndex *capsym_symbol_index_new (void);
void capsym_symbol_index_free (CapsymSymbolIndex *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymSymbolIndex, capsym_symbol_index_free)

CapsymModule *capsym_symbol_index_add_module (CapsymSymbolIndex *self, CapsymModuleKind kind,
                                              const char *path);

/* Prepares capsym_symbol_index_find_mapping(). No mapping may be added afterwards. */
void capsym_symbol_index_seal (CapsymSymbolIndex *self);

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

GBytes *capsym_symbol_index_to_bytes (const CapsymSymbolIndex *self, GError **error);

/* The result is indexed. A later version fails with G_IO_ERROR_NOT_SUPPORTED. */
CapsymSymbolIndex *capsym_symbol_index_new_from_bytes (GBytes *bytes, GError **error);
