/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-rule-cache-private.h"

#include "process/capsym-map-kind-private.h"
#include "unwind/capsym-cfi-private.h"

#define LINE_BITS 13
#define N_PROCESS_LINES 256
#define RANGE_LINE_BITS 10

/* Addresses that differ only in this many low bits are likely to be in one file. */
#define NEARBY_BITS 18

/* A hit saves the lookups of the map, of its file and of the offset. */
typedef struct
{
  guint64 address;
  guint64 tag; /* a version, plus 1 for a return address */
  const CapsymUnwindRules *rules;
} Line;

typedef struct
{
  guint64 version;
  CapsymRange called_code;
} RangeLine;

/* A process gets a new version whenever its maps change, which outdates its lines. */
typedef struct
{
  const CapsymProcess *process;
  const CapsymMachine *machine;
  guint n_maps;
  guint64 version; /* even, and never 0 */
} ProcessLine;

struct _CapsymRuleCache
{
  char *architecture;
  CapsymUnwindFiles files;
  GHashTable *modules;  /* from a file's identity to its CapsymCfi */
  GHashTable *images;   /* from the GBytes of a jitdump's function to its CapsymCfi */
  GHashTable *jitdumps; /* CapsymJitFrames by pid */
  guint n_cached;
  guint64 last_version;
  ProcessLine selected;
  ProcessLine processes[N_PROCESS_LINES];
  Line lines[1 << LINE_BITS];
  RangeLine ranges[1 << RANGE_LINE_BITS];
};

CapsymRuleCache *
capsym_rule_cache_new (const char *architecture, const CapsymUnwindFiles *files)
{
  CapsymRuleCache *self = g_new0 (CapsymRuleCache, 1);

  self->architecture = g_strdup (architecture);
  self->files = *files;
  self->modules = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)capsym_cfi_free);
  self->images = g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                        (GDestroyNotify)capsym_cfi_free);
  self->jitdumps = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)capsym_jit_frames_free);
  return self;
}

void
capsym_rule_cache_free (CapsymRuleCache *self)
{
  g_hash_table_unref (self->modules);
  g_hash_table_unref (self->images);
  g_hash_table_unref (self->jitdumps);
  g_free (self->architecture);
  g_free (self);
}

/* Opens the process's jitdump if a map from index @first on announces it, and reads it up to @time.
 * Returns whether any rules have changed. */
static gboolean
follow_jitdump (CapsymRuleCache *self, const CapsymProcess *process, guint first, gint64 time)
{
  CapsymJitFrames *frames = g_hash_table_lookup (self->jitdumps, GINT_TO_POINTER (process->pid));

  for (guint i = first;
       frames == NULL && self->files.open_jitdump != NULL && i < process->maps->len; i++)
    if (capsym_map_get_kind (process->maps->pdata[i]) == CAPSYM_MAP_JITDUMP
        && (frames = self->files.open_jitdump (process->maps->pdata[i], self->files.user_data))
               != NULL)
      g_hash_table_insert (self->jitdumps, GINT_TO_POINTER (process->pid), frames);
  return frames != NULL && capsym_jit_frames_advance (frames, time);
}

void
capsym_rule_cache_select (CapsymRuleCache *self, const CapsymMachine *machine,
                          const CapsymProcess *process, gint64 time)
{
  if (self->n_cached > CAPSYM_MAX_UNWIND_RULES
      || g_hash_table_size (self->modules) + g_hash_table_size (self->images)
             > CAPSYM_MAX_UNWIND_FILES)
    {
      g_hash_table_remove_all (self->modules);
      g_hash_table_remove_all (self->images);
      memset (self->processes, 0, sizeof self->processes);
      self->n_cached = 0;
    }
  self->selected.process = NULL;
  if (process == NULL)
    return;

  ProcessLine *line = &self->processes[(guint32)process->pid % N_PROCESS_LINES];
  if (follow_jitdump (self, process, line->process == process ? line->n_maps : 0, time)
      || line->process != process || line->machine != machine || line->n_maps != process->maps->len)
    *line = (ProcessLine){ process, machine, process->maps->len, self->last_version += 2 };
  self->selected = *line;
}

void
capsym_rule_cache_forget (CapsymRuleCache *self, gint32 pid)
{
  self->processes[(guint32)pid % N_PROCESS_LINES].process = NULL;
  g_hash_table_remove (self->jitdumps, GINT_TO_POINTER (pid));
}

static gboolean
is_for_selected_machine (const CapsymRuleCache *self, const CapsymCfi *cfi)
{
  return self->selected.machine == NULL || self->selected.machine == capsym_cfi_get_machine (cfi);
}

void
capsym_rule_cache_close_files (CapsymRuleCache *self, CapsymIsReleasedFunc is_released)
{
  GHashTableIter iter;
  gpointer identity;

  g_hash_table_iter_init (&iter, self->modules);
  while (g_hash_table_iter_next (&iter, &identity, NULL))
    if (is_released (identity, self->files.user_data))
      {
        g_hash_table_iter_remove (&iter);
        memset (self->processes, 0, sizeof self->processes);
      }
}

/* NULL if @map has no file, or one for other registers. */
static CapsymCfi *
get_cfi (CapsymRuleCache *self, const CapsymMap *map)
{
  gconstpointer identity = self->files.identify (map, self->files.user_data);
  CapsymCfi *cfi = identity != NULL ? g_hash_table_lookup (self->modules, identity) : NULL;

  if (cfi == NULL && identity != NULL)
    {
      g_autoptr (CapsymFile) file = self->files.open (identity, self->files.user_data);
      cfi = capsym_cfi_new (file, self->architecture);
      g_hash_table_insert (self->modules, (gpointer)identity, cfi);
    }
  return cfi != NULL && is_for_selected_machine (self, cfi) ? cfi : NULL;
}

static guint64
get_file_offset (const CapsymMap *map, guint64 address)
{
  /* Old kernels report the vdso's address as its offset. */
  return address - map->start + (*map->path == '[' ? 0 : map->file_offset);
}

static const CapsymUnwindRules *
find_in (CapsymRuleCache *self, CapsymCfi *cfi, guint64 file_offset, gboolean is_return)
{
  const guint n_before = capsym_cfi_get_n_cached (cfi);
  const CapsymUnwindRules *rules = capsym_cfi_find (cfi, file_offset, is_return);

  self->n_cached += capsym_cfi_get_n_cached (cfi) - n_before;
  return rules;
}

/* NULL unless the process's jitdump has call frame information for @address. */
static const CapsymUnwindRules *
find_in_jitdump (CapsymRuleCache *self, guint64 address, gboolean is_return)
{
  const CapsymJitFrames *frames
      = g_hash_table_lookup (self->jitdumps, GINT_TO_POINTER (self->selected.process->pid));
  guint64 file_offset;
  g_autoptr (GBytes) image
      = frames != NULL ? capsym_jit_frames_dup_image (frames, address - is_return, &file_offset)
                       : NULL;
  if (image == NULL)
    return NULL;

  CapsymCfi *cfi = g_hash_table_lookup (self->images, image);
  if (cfi == NULL)
    {
      g_autoptr (CapsymFile) file = capsym_file_new_for_bytes (image, "jitdump");
      cfi = capsym_cfi_new (file, self->architecture);
      g_hash_table_insert (self->images, g_bytes_ref (image), cfi);
    }
  if (!is_for_selected_machine (self, cfi))
    return NULL;

  const CapsymUnwindRules *rules = find_in (self, cfi, file_offset + is_return, is_return);
  return rules->kind == CAPSYM_RULES_CALL ? rules : NULL;
}

static const CapsymUnwindRules *
find_in_generated (CapsymRuleCache *self, const CapsymMap *map, guint64 address, gboolean is_return)
{
  /* Generated code cannot be read, so any address in it may follow a call. */
  static const CapsymUnwindRules unknown = { CAPSYM_RULES_NONE, .follows_call = TRUE };

  const CapsymUnwindRules *rules = find_in_jitdump (self, address, is_return);
  if (rules == NULL)
    rules = capsym_generated_code_find_rules (self->files.generated_code, self->selected.process,
                                              map, address, is_return);
  return rules != NULL ? rules : &unknown;
}

static const CapsymUnwindRules *
find_uncached (CapsymRuleCache *self, guint64 address, gboolean is_return)
{
  static const CapsymUnwindRules no_file = { CAPSYM_RULES_NO_FILE };

  const CapsymMap *map
      = capsym_process_find_current_map (self->selected.process, address - is_return);
  if (map == NULL)
    return NULL;

  CapsymCfi *cfi = get_cfi (self, map);
  const CapsymUnwindRules *rules
      = cfi != NULL ? find_in (self, cfi, get_file_offset (map, address), is_return) : &no_file;
  return rules->kind == CAPSYM_RULES_NO_FILE
                 && capsym_map_kind_may_hold_jit_code (capsym_map_get_kind (map))
             ? find_in_generated (self, map, address, is_return)
             : rules;
}

const CapsymUnwindRules *
capsym_rule_cache_find (CapsymRuleCache *self, guint64 address, gboolean is_return)
{
  if (self->selected.process == NULL)
    return NULL;

  const guint64 tag = self->selected.version + (is_return != FALSE);
  Line *line = &self->lines[capsym_hash_mix (tag << 32, address) >> (64 - LINE_BITS)];
  if (line->address != address || line->tag != tag)
    *line = (Line){ address, tag, find_uncached (self, address, is_return) };
  return line->rules;
}

static CapsymRange
find_called_code (CapsymRuleCache *self, guint64 address)
{
  CapsymSpan span = CAPSYM_SPAN_ALL;
  const CapsymMap *map
      = capsym_process_find_map (self->selected.process, address, G_MAXINT64, &span);
  CapsymCfi *cfi = map != NULL ? get_cfi (self, map) : NULL;
  const guint64 file_offset = map != NULL ? get_file_offset (map, address) : 0;
  const CapsymRange offsets
      = cfi != NULL ? capsym_cfi_find_called_code (cfi, file_offset) : (CapsymRange){ 0 };

  if (!capsym_range_contains (offsets, file_offset))
    return (CapsymRange){ 0 };
  return (CapsymRange){ address - MIN (file_offset - offsets.start, address - span.start),
                        address + MIN (offsets.end - file_offset, span.last - address + 1) };
}

gboolean
capsym_rule_cache_is_called_code (CapsymRuleCache *self, guint64 address)
{
  if (self->selected.process == NULL)
    return FALSE;

  const guint64 version = self->selected.version;
  RangeLine *line = &self->ranges[capsym_hash_mix (version << 32, address >> NEARBY_BITS)
                                  >> (64 - RANGE_LINE_BITS)];

  if (line->version != version || !capsym_range_contains (line->called_code, address))
    *line = (RangeLine){ version, find_called_code (self, address) };
  return capsym_range_contains (line->called_code, address);
}

gboolean
capsym_rule_cache_is_start_code (CapsymRuleCache *self, guint64 address)
{
  const CapsymMap *map = capsym_process_find_current_map (self->selected.process, address - 1);
  CapsymCfi *cfi = map != NULL ? get_cfi (self, map) : NULL;

  return cfi != NULL && capsym_cfi_is_start_code (cfi, get_file_offset (map, address));
}

CapsymFunctions *
capsym_rule_cache_get_functions (CapsymRuleCache *self, guint64 address, gboolean is_return,
                                 guint64 *file_offset)
{
  const CapsymMap *map
      = self->selected.process != NULL
            ? capsym_process_find_current_map (self->selected.process, address - is_return)
            : NULL;
  CapsymCfi *cfi = map != NULL ? get_cfi (self, map) : NULL;

  *file_offset = map != NULL ? get_file_offset (map, address) : 0;
  return cfi != NULL ? capsym_cfi_get_functions (cfi) : NULL;
}
