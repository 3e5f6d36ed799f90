/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* A module is one body of code: a file, the kernel, a process's JIT code. It holds what is known
 * of its sampled offsets. One thread at a time may fill it.
 *
 * A module offset is a position in the mapped file. For code without a file it is any number that
 * tells that code apart, such as the address in the kernel's image. */
#pragma once

#include "symbols/capsym-module-kind.h"
#include "symbols/capsym-problem-private.h"

#define CAPSYM_KERNEL_PLACEHOLDER "(kernel)"
#define CAPSYM_UNKNOWN_PLACEHOLDER "(unknown)"

/* The paths of modules that have no file. */
#define CAPSYM_KERNEL_PATH "[kernel]"
#define CAPSYM_GUEST_PATH "[guest]"
#define CAPSYM_GUEST_USER_PATH "[guest-user]"
#define CAPSYM_JIT_PATH "[jit]"
#define CAPSYM_JITMAP_PATH "[jitmap]"
#define CAPSYM_UNKNOWN_PATH "[unknown]"

/* FreeBSD lists its kernel among the kernel modules, by this name. */
#define CAPSYM_FREEBSD_KERNEL "kernel"

/* The stack frame that stands for the missing callers of a cut stack. */
#define CAPSYM_CUT_PATH "[cut]"
#define CAPSYM_CUT_PLACEHOLDER "(cut)"

/* The modules of the stack frames that stand for a thread's state. */
#define CAPSYM_RUNNING_PATH "[running]"
#define CAPSYM_READY_PATH "[ready]"
#define CAPSYM_BLOCKED_PATH "[blocked]"

/* What stands for memory that is no variable. */
#define CAPSYM_HEAP_PLACEHOLDER "(heap)"
#define CAPSYM_STACK_PLACEHOLDER "(stack)"
#define CAPSYM_ANONYMOUS_PLACEHOLDER "(anonymous memory)"
#define CAPSYM_FILE_PLACEHOLDER "(mapped file)"
#define CAPSYM_MEMORY_PATH "[memory]"

/* The `names_from` of a module whose offsets are jitmap addresses. */
#define CAPSYM_NAMES_FROM_JITMAP "jitmap"

/* Code that may be any of several functions is called `first | second | third | …`. */
#define CAPSYM_NAME_SEPARATOR " | "
#define CAPSYM_MAX_JOINED_NAMES 3

#define CAPSYM_N_MODULE_KINDS (CAPSYM_MODULE_DATA + 1)

typedef struct _CapsymModule CapsymModule;

typedef struct
{
  CapsymModule *module;
  const char *name; /* printable */
  guint64 offset;
  guint64 size;      /* 0 where the extent is not known */
  guint64 vaddr;     /* the address that objdump gives `offset` */
  gboolean is_named; /* not a placeholder */
  guint index;
  const char *static_in; /* while bundling: the source file of a static function, or NULL */
} CapsymFunction;

/* A source position, and the inlined calls that lead to it. */
typedef struct _CapsymLine CapsymLine;

struct _CapsymLine
{
  const char *inlined;      /* the inlined function that it is in; NULL exactly when `caller` is */
  const char *file;         /* raw bytes, or NULL */
  guint32 line;             /* or 0 */
  const CapsymLine *caller; /* where `inlined` was called */
  guint32 start_line; /* where the function that it is in, inlined or not, is declared; or 0 */
  guint index;
  const CapsymFunction *callee; /* for a call of folded code, that code under the name it calls */
};

/* The offsets `start` to `last`, which all have one function and line. Both ends were sampled. */
typedef struct
{
  guint64 start;
  guint64 last;
  const CapsymFunction *function;
  const CapsymLine *line; /* or NULL */
} CapsymOffsetRange;

/* Strings that are not known are NULL. docs/formats.md lists the keywords. */
struct _CapsymModule
{
  guint index;
  CapsymModuleKind kind;
  const char *path; /* raw bytes */
  const char *build_id;
  const char *architecture;
  const char *verified;   /* a keyword: why the file is the right one */
  const char *names_from; /* a keyword: which table gave the names */
  const char *debug_file; /* raw bytes: a separate file that gave names or lines */
  CapsymProblem problem;  /* why names are missing, if any are */
  const char *problem_detail;
  const char *lines_problem; /* why debug information that exists gave no lines */
  guint64 text_vaddr;        /* where its file has `.text`, or 0 */

  GPtrArray *functions;
  GPtrArray *lines;
  GArray *ranges; /* sorted */

  GStringChunk *strings;
  GHashTable *function_set;
  GHashTable *line_set;
};

CapsymModule *capsym_module_new (CapsymModuleKind kind, const char *path);
void capsym_module_free (CapsymModule *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (CapsymModule, capsym_module_free)

/* Returns the module's own copy of @string, or NULL for NULL. */
const char *capsym_module_intern (CapsymModule *self, const char *string);

/* @detail, which may be NULL, is a short clause such as an errno text. */
void capsym_module_set_problem (CapsymModule *self, CapsymProblem problem, const char *detail);

/* These three add an object unless the module has an equal one, and return it. Names are made
 * printable, and cut to CAPSYM_MAX_NAME_LENGTH. */
const CapsymFunction *capsym_module_add_function (CapsymModule *self, const char *name,
                                                  guint64 offset, guint64 size, guint64 vaddr);
const CapsymFunction *capsym_module_add_placeholder (CapsymModule *self, guint64 offset,
                                                     guint64 size, guint64 vaddr);
const CapsymLine *capsym_module_add_line (CapsymModule *self, const char *inlined, const char *file,
                                          guint32 line, const CapsymLine *caller,
                                          guint32 start_line);

void capsym_module_rename_function (CapsymModule *self, const CapsymFunction *function,
                                    const char *name);

/* These add a copy of another module's function or line. */
const CapsymFunction *capsym_module_copy_function (CapsymModule *self,
                                                   const CapsymFunction *function);
const CapsymLine *capsym_module_copy_line (CapsymModule *self, const CapsymLine *line);

/* These add a function or a line without copying its strings, which must outlast the module. Names
 * must have been through capsym_name_clean(). */
const CapsymFunction *capsym_module_share_function (CapsymModule *self, CapsymFunction wanted);
const CapsymLine *capsym_module_share_line (CapsymModule *self, CapsymLine wanted);

/* Returns @name, printable and within the limit, as kept in @strings. */
const char *capsym_name_clean (const char *name, GStringChunk *strings);

/* @line may be NULL. */
static inline const CapsymLine *
capsym_line_get_outermost (const CapsymLine *line)
{
  while (line != NULL && line->caller != NULL)
    line = line->caller;
  return line;
}

/* Joins neighbouring ranges that have the same function and line. */
void capsym_module_join_ranges (CapsymModule *self);

const CapsymOffsetRange *capsym_module_find_range (const CapsymModule *self, guint64 offset);

static inline gboolean
capsym_module_is_from_jitmap (const CapsymModule *self)
{
  return g_strcmp0 (self->names_from, CAPSYM_NAMES_FROM_JITMAP) == 0;
}

/* The last part of the path, as raw bytes. */
const char *capsym_module_get_name (const CapsymModule *self);

/* The stable keyword of a kind, and back; an unknown keyword gives CAPSYM_MODULE_UNKNOWN. */
const char *capsym_module_kind_get_keyword (CapsymModuleKind kind);
CapsymModuleKind capsym_module_kind_from_keyword (const char *keyword);

/* Adds @name, which is number @index, to a name of several. */
void capsym_name_join (GString *joined, guint index, const char *name);

static inline gboolean
capsym_name_is_joined (const char *name)
{
  return strstr (name, CAPSYM_NAME_SEPARATOR) != NULL;
}

/* Whether a line of @caller that has @callee tells which function @folded is. */
gboolean capsym_call_tells (const CapsymFunction *caller, const CapsymFunction *callee,
                            const CapsymFunction *folded);

/* The lines of folded code are those of its first name. */
gboolean capsym_callee_has_lines_of (const CapsymFunction *callee, const CapsymFunction *folded);

/* Whether @name stands in for a missing one. A stock symbol table has no flag for that. */
gboolean capsym_name_is_placeholder (const char *name);

/* Whether a person means @name by @given, which may leave C++ parameters out or have * and ?. */
gboolean capsym_name_matches (const char *name, const char *given);
