/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Excerpts: the source text and the machine code of one function, which `--embed` stores. Each is
 * an embedded file of its own, named after the build that it belongs to (docs/formats.md). */
#pragma once

#include "capture/capsym-capture-private.h"
#include "symbols/capsym-symbol-index-private.h"

typedef enum
{
  CAPSYM_EXCERPT_SOURCE,
  CAPSYM_EXCERPT_CODE,
} CapsymExcerptKind;

/* The embedded file's name, less `.gz`. */
char *capsym_excerpt_dup_name (CapsymExcerptKind kind, const CapsymFunction *function);

/* Whether @name is of an excerpt whose module has no build id. Only its own capture tells which
 * build that is. */
gboolean capsym_excerpt_name_lacks_build_id (const char *name);

/* NULL without an error if the capture has none. */
GBytes *capsym_excerpt_read (CapsymCapture *capture, CapsymExcerptKind kind,
                             const CapsymFunction *function, GError **error);

guint capsym_excerpt_count (const CapsymCapture *capture, CapsymExcerptKind kind);

/* Keywords for what is known about whether a text is the one that ran. */
#define CAPSYM_SOURCE_CHECKSUM "checksum"
#define CAPSYM_SOURCE_DEBUGINFOD "debuginfod"
#define CAPSYM_SOURCE_OLDER "older"
#define CAPSYM_SOURCE_NEWER "newer"
#define CAPSYM_SOURCE_UNCHECKED "unchecked"

/* Some or all lines of a source file. */
typedef struct
{
  char *check;       /* one of those keywords */
  GHashTable *lines; /* raw bytes without the line's end, by number */
} CapsymSourceText;

CapsymSourceText *capsym_source_text_new (const char *check);
void capsym_source_text_free (CapsymSourceText *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymSourceText, capsym_source_text_free)

/* NULL if @bytes are no text. */
CapsymSourceText *capsym_source_text_new_for_file (GBytes *bytes, const char *check);

/* NULL if it lacks that line. @self may be NULL. */
const char *capsym_source_text_get_line (const CapsymSourceText *self, guint32 number);

/* Widens the lines @first to @last, which have code, to all of the function that is declared at
 * @start_line, which may be 0. The function's end is told by its indentation. */
void capsym_source_text_widen (const CapsymSourceText *self, guint32 start_line, guint32 *first,
                               guint32 *last);

/* A table of CapsymSourceText by path. */
GHashTable *capsym_source_texts_new (void);

/* Appends the lines @first to @last, as far as @text has them, to a source excerpt. */
void capsym_source_excerpt_append (GString *excerpt, const char *path, const CapsymSourceText *text,
                                   guint32 first, guint32 last);

/* Adds the lines of @excerpt to @texts, or none if it is damaged. */
gboolean capsym_source_excerpt_parse (GBytes *excerpt, GHashTable *texts, GError **error);

/* A function's bytes, with what makes them readable. */
typedef struct
{
  GBytes *bytes;
  CapsymSymbolIndex *index; /* has one module, whose ranges give the line of each offset */
  GHashTable *targets;      /* printable names, by the vaddr of a callee or of a pointer to one */
} CapsymCodeExcerpt;

/* Its module has no ranges yet, and it has no targets. */
CapsymCodeExcerpt *capsym_code_excerpt_new (GBytes *bytes);
void capsym_code_excerpt_free (CapsymCodeExcerpt *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymCodeExcerpt, capsym_code_excerpt_free)

static inline CapsymModule *
capsym_code_excerpt_get_module (const CapsymCodeExcerpt *self)
{
  return self->index->modules->pdata[0];
}

void capsym_code_excerpt_add_target (CapsymCodeExcerpt *self, guint64 vaddr, const char *name);

GBytes *capsym_code_excerpt_to_bytes (const CapsymCodeExcerpt *self, GError **error);
CapsymCodeExcerpt *capsym_code_excerpt_parse (GBytes *excerpt, GError **error);
