#include "resolve/capsym-demangle-private.h"

#if HAVE_DEMANGLE
#include <libiberty/demangle.h>
#include <pthread.h>
#include <setjmp.h>

/* libiberty refuses longer C++ symbols unless its own guard against deep recursion is off. */
#define PLAIN_LENGTH 1024

/* What a symbol may use of the caller's stack, and the most that a thread of its own is given. */
#define PLAIN_STACK_SIZE (CAPSYM_MIB / 4)
#define MAX_STACK_SIZE (256 * CAPSYM_MIB)

/* Below these counts, work that doubles with each of them still ends within milliseconds. */
#define PLAIN_SUBSTITUTIONS 32
#define PLAIN_CONVERSIONS 6

#define POLL_INTERVAL_NS (20 * CAPSYM_NS_PER_MS)

typedef struct
{
  const char *symbol;
  gboolean is_rust;
  gboolean succeeded;
  jmp_buf when_full;
  gsize length;
  char text[CAPSYM_MAX_NAME_LENGTH + 1]; /* one byte too many, so that the name is seen to be cut */
} Work;

static void
append (const char *text, size_t length, void *data)
{
  Work *work = data;
  const gsize fitting = MIN (length, sizeof work->text - work->length);

  if (fitting > 0)
    memcpy (work->text + work->length, text, fitting);
  work->length += fitting;
  if (work->length == sizeof work->text)
    longjmp (work->when_full, 1);
}

/* The demanglers with callbacks keep their state on the stack, so they can be left at any time. */
static void
run (Work *work)
{
  if (setjmp (work->when_full) != 0)
    work->succeeded = TRUE;
  else if (work->is_rust)
    work->succeeded = rust_demangle_callback (work->symbol, 0, append, work);
  else
    work->succeeded = cplus_demangle_v3_callback (
        work->symbol, DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT, append, work);
}

static void *
run_until_cancelled (void *work)
{
  pthread_setcanceltype (PTHREAD_CANCEL_ASYNCHRONOUS,
                         NULL); /* NOLINT: it calls nothing that would stop it */
  run (work);
  return NULL;
}

/* Returns FALSE if it ran out of time. */
static gboolean
run_guarded (Work *work, gsize stack_size)
{
  pthread_attr_t attributes;
  pthread_t thread;
  clockid_t clock = CLOCK_PROCESS_CPUTIME_ID;

  pthread_attr_init (&attributes);
  pthread_attr_setstacksize (&attributes, stack_size);
  const gboolean has_started
      = pthread_create (&thread, &attributes, run_until_cancelled, work) == 0;
  pthread_attr_destroy (&attributes);
  if (!has_started)
    return TRUE;

  for (struct timespec used = { 0 };
       capsym_timespec_ns (used) < CAPSYM_MAX_DEMANGLE_MS * CAPSYM_NS_PER_MS;)
    {
      const gint64 until = capsym_clock_ns (CLOCK_REALTIME) + POLL_INTERVAL_NS;
      if (pthread_timedjoin_np (
              thread, NULL,
              &(struct timespec){ until / CAPSYM_NS_PER_SECOND, until % CAPSYM_NS_PER_SECOND })
          == 0)
        return TRUE;
      if (pthread_getcpuclockid (thread, &clock) == 0)
        clock_gettime (clock, &used);
    }
  pthread_cancel (thread);
  pthread_join (thread, NULL);
  work->succeeded = FALSE;
  return FALSE;
}

static guint64
count (const char *symbol, const char *part)
{
  guint64 n = 0;
  for (const char *at = symbol; (at = strstr (at, part)) != NULL; at++)
    n++;
  return n;
}

/* Most work prints, and so ends when the name is full. These are the kinds that do not: looking
 * for a parameter pack among substitutions, parsing conversions twice, and Rust's lifetimes. */
static gboolean
may_be_slow (const Work *work)
{
  const char *symbol = work->symbol;

  if (work->is_rust)
    return symbol[1] == 'R' && count (symbol, "FG") + count (symbol, "DG") > 0;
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
  Work work;

  work.symbol = symbol;
  work.is_rust = is_rust;
  work.succeeded = FALSE;
  work.length = 0;
  if (length <= PLAIN_LENGTH && table_size <= PLAIN_STACK_SIZE && !may_be_slow (&work))
    run (&work);
  else if (length <= CAPSYM_MAX_MANGLED_LENGTH && stack_size <= MAX_STACK_SIZE
           && *n_timeouts < CAPSYM_MAX_DEMANGLE_TIMEOUTS)
    *n_timeouts += !run_guarded (&work, stack_size);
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
