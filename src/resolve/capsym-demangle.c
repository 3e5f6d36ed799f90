/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "resolve/capsym-demangle-private.h"

#if HAVE_DEMANGLE
#include "resolve/capsym-time-limit-private.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

/* libiberty refuses longer C++ symbols unless its own guard against deep recursion is off. */
#define PLAIN_LENGTH 1024

/* What a symbol may use of the caller's stack, and the most that a child process is given. */
#define PLAIN_STACK_SIZE (CAPSYM_MIB / 4)
#define MAX_STACK_SIZE (256 * CAPSYM_MIB)

/* Below these counts, work that doubles with each of them still ends within milliseconds. */
#define PLAIN_SUBSTITUTIONS 32
#define PLAIN_CONVERSIONS 6

/* A Rust binder gives its number of lifetimes in base 62, so two digits mean 3,844 at most. */
#define PLAIN_LIFETIME_DIGITS 2

typedef struct
{
  const char *symbol;
  gboolean is_rust;
  gboolean succeeded;
  jmp_buf *when_full; /* NULL in a child process */
  gsize length;
  char text[CAPSYM_MAX_NAME_LENGTH + 1]; /* one byte too many, so that the name is seen to be cut */
} Demangling;

CAPSYM_RUNS_IN_CHILD static void
append (const char *text, size_t length, void *data)
{
  Demangling *work = data;
  const gsize fitting = MIN (length, sizeof work->text - work->length);

  if (fitting > 0)
    memcpy (work->text + work->length, text, fitting);
  work->length += fitting;
  if (work->length < sizeof work->text)
    return;

  /* The demanglers with callbacks keep their state on the stack, so they can be left here. */
  work->succeeded = TRUE;
  if (work->when_full != NULL)
    longjmp (*work->when_full, 1);
  capsym_time_limit_leave ();
}

CAPSYM_RUNS_IN_CHILD static void
run (gpointer data)
{
  Demangling *work = data;

  if (work->is_rust)
    work->succeeded = rust_demangle_callback (work->symbol, 0, append, work);
  else
    work->succeeded = cplus_demangle_v3_callback (
        work->symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, append, work);
}

static void
run_here (Demangling *work)
{
  jmp_buf when_full;

  work->when_full = &when_full;
  if (setjmp (when_full) == 0)
    run (work);
  work->when_full = NULL;
}

static guint64
count (const char *symbol, const char *part)
{
  guint64 n = 0;
  for (const char *at = symbol; (at = strstr (at, part)) != NULL; at++)
    n++;
  return n;
}

/* Whether a Rust symbol has what reads as a binder, `for<…>`, of very many lifetimes. */
static gboolean
may_have_large_binder (const char *symbol)
{
  for (const char *at = symbol; (at = strchr (at + 1, 'G')) != NULL;)
    if (at[-1] == 'F' || at[-1] == 'D')
      {
        const gsize n_digits = strspn (at + 1, G_CSET_DIGITS G_CSET_a_2_z G_CSET_A_2_Z);
        if (n_digits > PLAIN_LIFETIME_DIGITS && at[1 + n_digits] == '_')
          return TRUE;
        at += n_digits > PLAIN_LIFETIME_DIGITS ? n_digits : 0;
      }
  return FALSE;
}

/* libiberty calls malloc() only to decode Rust's Punycode identifiers: a `u`, then a length. */
static gboolean
may_allocate (const Demangling *work)
{
  for (const char *at = work->symbol; work->is_rust && (at = strchr (at + 1, 'u')) != NULL;)
    if (g_ascii_isdigit (at[1]))
      return TRUE;
  return FALSE;
}

/* Most of a demangler's work produces text, and so ends when the name is full. Three kinds do not:
 * looking for a parameter pack among substitutions, parsing nested conversion operators twice, and
 * counting the lifetimes of a Rust binder. */
static gboolean
may_be_slow (const Demangling *work)
{
  const char *symbol = work->symbol;

  if (work->is_rust)
    return symbol[1] == 'R' && may_have_large_binder (symbol);
  return count (symbol, "cv") > PLAIN_CONVERSIONS
         || (count (symbol, "Dp") + count (symbol, "sp") + count (symbol, "sZ") > 0
             && count (symbol, "S") > PLAIN_SUBSTITUTIONS);
}

/* libiberty puts a table on the stack with an entry for each template in each reference's scope. */
static guint64
estimate_table_size (const char *symbol)
{
  return 64 * count (symbol, "I") * (count (symbol, "R") + count (symbol, "O"));
}

static char *
demangle (const char *symbol, gboolean is_rust, guint *n_timeouts)
{
  const gsize length = strlen (symbol);
  const guint64 table_size = is_rust ? 0 : estimate_table_size (symbol);
  const guint64 stack_size = 8 * CAPSYM_MIB + 1024 * length + table_size;
  Demangling work; /* not zeroed, since its text is large */

  work.symbol = symbol;
  work.is_rust = is_rust;
  work.succeeded = FALSE;
  work.when_full = NULL;
  work.length = 0;
  if (length > CAPSYM_MAX_MANGLED_LENGTH || stack_size > MAX_STACK_SIZE)
    return NULL;

  /* A child that is killed inside malloc() would leave the heap locked, so work that may allocate
   * gets no time limit, and is done only if it cannot be slow. */
  const gboolean is_risky = may_be_slow (&work);
  if (!is_risky && length <= PLAIN_LENGTH && table_size <= PLAIN_STACK_SIZE)
    run_here (&work);
  else if (!is_risky && may_allocate (&work))
    capsym_time_limit_run (run, &work, stack_size, 0);
  else if (!may_allocate (&work) && *n_timeouts < CAPSYM_MAX_DEMANGLE_TIMEOUTS)
    *n_timeouts += !capsym_time_limit_run (run, &work, stack_size, CAPSYM_MAX_DEMANGLE_MS);
  return work.succeeded && work.length > 0 ? g_strndup (work.text, work.length) : NULL;
}

/* Where a Rust symbol ends and a suffix such as `.cold` would begin, or 0 if it is not Rust's. */
static gsize
get_rust_length (const char *symbol)
{
  if (symbol[1] == 'R')
    return strcspn (symbol, ".");

  /* The legacy scheme is C++'s, ending in a hash of 16 digits. */
  const char *hash = g_strrstr (symbol, "17h");
  return hash != NULL && strspn (hash + 3, "0123456789abcdef") == 16 && hash[19] == 'E'
                 && (hash[20] == '\0' || hash[20] == '.')
             ? hash + 20 - symbol
             : 0;
}

static char *
demangle_any (const char *symbol, guint *n_timeouts)
{
  const gsize rust_length = get_rust_length (symbol);
  g_autofree char *rust_symbol = rust_length > 0 ? g_strndup (symbol, rust_length) : NULL;
  g_autofree char *rust_name
      = rust_symbol != NULL ? demangle (rust_symbol, TRUE, n_timeouts) : NULL;

  if (rust_name != NULL)
    return g_strconcat (rust_name, symbol + rust_length, NULL);
  return symbol[1] == 'Z' ? demangle (symbol, FALSE, n_timeouts) : NULL;
}
#endif

/* ThinLTO adds a number that tells the reader nothing and differs from build to build. */
static char *
dup_without_llvm_suffix (const char *symbol)
{
  char *copy = g_strdup (symbol);
  char *suffix = strstr (copy, ".llvm.");

  if (suffix != NULL && suffix != copy)
    {
      const char *number = suffix + strlen (".llvm.");
      const char *rest = number + strspn (number, "0123456789ABCDEF");
      if (rest != number && (*rest == '\0' || *rest == '.'))
        memmove (suffix, rest, strlen (rest) + 1);
    }
  return copy;
}

char *
capsym_demangle (const char *symbol, guint *n_timeouts)
{
  g_autofree char *plain = dup_without_llvm_suffix (symbol);

#if HAVE_DEMANGLE
  char *name = capsym_symbol_is_mangled (plain) ? demangle_any (plain, n_timeouts) : NULL;
  if (name != NULL)
    return name;
#endif
  return g_steal_pointer (&plain);
}
