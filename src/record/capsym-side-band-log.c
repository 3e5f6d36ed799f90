/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-side-band-log-private.h"

#include "capture/capsym-note-private.h"
#include "process/capsym-proc-private.h"

#define NO_PROCESS (-1)

/* What an entry tells of. From SUBJECT_MAP on, a later entry with the same id replaces it. */
typedef enum
{
  SUBJECT_OTHER,
  SUBJECT_FORK,
  SUBJECT_MOUNTS, /* holds across an exec */
  SUBJECT_MAP,    /* by start */
  SUBJECT_RENAME,
  SUBJECT_THREAD, /* by tid */
  SUBJECT_GAP,
  SUBJECT_KERNEL_MAP, /* these two by start */
  SUBJECT_KERNEL_SYMBOL,
  SUBJECT_METADATA, /* of another program's, by the hash of its id */
} Subject;

typedef struct
{
  Subject subject;
  gboolean is_needed;
  guint64 id;
  gint64 time;
  gint64 until; /* when it ceased to hold, or G_MAXINT64 */
  guint64 map_end;
  gint32 parent_pid; /* of a fork */
  guint16 length;
  char *thread_name; /* or NULL; written in place of the frame, which may only name a creator */
  guint64 frame[];
} Entry;

/* The entries of one pid, or of NO_PROCESS. */
typedef struct
{
  gint32 pid;
  GPtrArray *entries;
  GHashTable *latest; /* a set of borrowed entries, by subject and id */
  gboolean has_command_line;
  gboolean is_gone;
} Group;

struct _CapsymSideBandLog
{
  GHashTable *groups; /* by pid */
};

static guint
hash_entry (gconstpointer data)
{
  const Entry *entry = data;
  return g_int64_hash (&entry->id) * 31 + entry->subject;
}

static gboolean
equal_entries (gconstpointer a, gconstpointer b)
{
  const Entry *left = a, *right = b;
  return left->subject == right->subject && left->id == right->id;
}

static void
free_entry (gpointer entry)
{
  if (entry != NULL)
    g_free (((Entry *)entry)->thread_name);
  g_free (entry);
}

static void
free_group (gpointer data)
{
  Group *group = data;

  g_ptr_array_unref (group->entries);
  g_hash_table_unref (group->latest);
  g_free (group);
}

CapsymSideBandLog *
capsym_side_band_log_new (void)
{
  CapsymSideBandLog *self = g_new (CapsymSideBandLog, 1);

  self->groups = g_hash_table_new_full (NULL, NULL, NULL, free_group);
  return self;
}

void
capsym_side_band_log_free (CapsymSideBandLog *self)
{
  g_hash_table_unref (self->groups);
  g_free (self);
}

static Group *
ensure_group (CapsymSideBandLog *self, gint32 pid)
{
  Group *group = g_hash_table_lookup (self->groups, GINT_TO_POINTER (pid));

  if (group == NULL)
    {
      group = g_new (Group, 1);
      *group = (Group){ pid, g_ptr_array_new_with_free_func (free_entry),
                        g_hash_table_new (hash_entry, equal_entries) };
      g_hash_table_insert (self->groups, GINT_TO_POINTER (pid), group);
    }
  return group;
}

/* The pid starts afresh at @time, by a fork or an exec, or has gone by then. */
static void
end_process (Group *group, gint64 time, gboolean is_exec)
{
  for (guint i = 0; i < group->entries->len; i++)
    {
      Entry *entry = group->entries->pdata[i];

      if (entry->time < time && !(is_exec && entry->subject == SUBJECT_MOUNTS))
        entry->until = MIN (entry->until, time);
    }
  group->has_command_line = FALSE;
}

/* What was read from /proc may be stamped later than records that follow it. */
static void
replace_earlier (Group *group, Entry *entry)
{
  Entry *other = g_hash_table_lookup (group->latest, entry);
  Entry *earlier = other != NULL && other->time > entry->time ? entry : other;
  Entry *later = earlier == entry ? other : entry;

  if (earlier != NULL && earlier->map_end <= later->map_end)
    earlier->until = MIN (earlier->until, later->time);
  g_hash_table_add (group->latest, later);
}

static void
set_subject (Entry *entry, Subject subject, guint64 id)
{
  entry->subject = subject;
  entry->id = id;
}

/* A thread may outlive its creator by days, so it gets the name itself. */
static void
describe_thread (const Group *group, Entry *entry, const CapsymFrame *frame)
{
  const Entry key = { SUBJECT_THREAD, .id = capsym_note_get_number (frame, "creator") };
  const Entry *creator = g_hash_table_lookup (group->latest, &key);

  set_subject (entry, SUBJECT_THREAD, capsym_note_get_number (frame, "tid"));
  entry->thread_name = capsym_note_dup_string (frame, "name");
  if (entry->thread_name == NULL && creator != NULL && creator->until >= entry->time
      && entry->id != (guint32)group->pid)
    entry->thread_name = g_strdup (creator->thread_name);
}

static void
describe_note (Group *group, Entry *entry, const CapsymFrame *frame)
{
  const gboolean is_kernel_map = capsym_note_is (frame, CAPSYM_NOTE_KERNEL_MAP);

  if (capsym_note_is (frame, CAPSYM_NOTE_EXEC))
    end_process (group, frame->time, TRUE);
  else if (capsym_note_is (frame, CAPSYM_NOTE_THREAD))
    describe_thread (group, entry, frame);
  else if (capsym_note_is (frame, CAPSYM_NOTE_GAP))
    set_subject (entry, SUBJECT_GAP, 0);
  else if (is_kernel_map || capsym_note_is (frame, CAPSYM_NOTE_KERNEL_SYMBOL))
    {
      g_autofree char *name = capsym_note_dup_string (frame, "name");

      set_subject (entry, is_kernel_map ? SUBJECT_KERNEL_MAP : SUBJECT_KERNEL_SYMBOL,
                   capsym_note_get_number (frame, "start"));
      if (name == NULL || capsym_note_get_number (frame, "gone") != 0)
        entry->until = entry->time;
    }
  else if (!g_str_has_prefix (frame->metadata.id, CAPSYM_NOTE_PREFIX))
    set_subject (entry, SUBJECT_METADATA, g_str_hash (frame->metadata.id));
}

static void
describe (Group *group, Entry *entry, const CapsymFrame *frame)
{
  switch (frame->type)
    {
    case CAPSYM_FRAME_FORK:
      end_process (group, frame->time, FALSE);
      entry->subject = SUBJECT_FORK;
      entry->parent_pid = frame->pid;
      break;
    case CAPSYM_FRAME_MAP:
      set_subject (entry, SUBJECT_MAP, frame->map.start);
      entry->map_end = frame->map.end;
      break;
    case CAPSYM_FRAME_PROCESS:
      entry->subject = group->has_command_line ? SUBJECT_RENAME : SUBJECT_OTHER;
      group->has_command_line = TRUE;
      break;
    case CAPSYM_FRAME_FILE_CHUNK:
    case CAPSYM_FRAME_OVERLAY:
      entry->subject = SUBJECT_MOUNTS;
      break;
    case CAPSYM_FRAME_METADATA:
      describe_note (group, entry, frame);
      break;
    default:
      break;
    }
}

static gint32
get_owner (const CapsymFrame *frame)
{
  const gint32 pid
      = frame->type == CAPSYM_FRAME_FORK ? frame->child_pid
        : frame->type == CAPSYM_FRAME_FILE_CHUNK && g_str_has_prefix (frame->chunk.path, "/proc/")
            ? (gint32)g_ascii_strtoll (frame->chunk.path + strlen ("/proc/"), NULL, 10)
            : frame->pid;

  /* Jitmap addresses and counter ids hold for all processes. */
  return pid > 0 && frame->type != CAPSYM_FRAME_JITMAP && frame->type != CAPSYM_FRAME_COUNTER_DEFINE
             ? pid
             : NO_PROCESS;
}

void
capsym_side_band_log_add (CapsymSideBandLog *self, const CapsymFrame *frame)
{
  Group *group = ensure_group (self, get_owner (frame));
  Entry *entry = g_malloc (sizeof *entry + frame->length);

  *entry = (Entry){ .time = frame->time, .until = G_MAXINT64, .length = frame->length };
  memcpy (entry->frame, frame->bytes, frame->length);
  describe (group, entry, frame);
  if (entry->subject >= SUBJECT_MAP)
    replace_earlier (group, entry);
  g_ptr_array_add (group->entries, entry);
  group->is_gone = FALSE;
}

/* A child has what its parent had at the fork. Adds the parent's own fork to @forks. */
static void
mark_inherited (const CapsymSideBandLog *self, const Entry *fork, GPtrArray *forks)
{
  const Group *parent = g_hash_table_lookup (self->groups, GINT_TO_POINTER (fork->parent_pid));

  for (guint i = 0; parent != NULL && i < parent->entries->len; i++)
    {
      Entry *entry = parent->entries->pdata[i];

      if (entry->is_needed || entry->time > fork->time || entry->until < fork->time)
        continue;
      entry->is_needed = TRUE;
      if (entry->subject == SUBJECT_FORK)
        g_ptr_array_add (forks, entry);
    }
}

static void
mark_needed (const CapsymSideBandLog *self, gint64 time)
{
  g_autoptr (GPtrArray) forks = g_ptr_array_new ();
  GHashTableIter iter;
  const Group *group;

  g_hash_table_iter_init (&iter, self->groups);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *)&group))
    for (guint i = 0; i < group->entries->len; i++)
      {
        Entry *entry = group->entries->pdata[i];

        entry->is_needed = entry->until >= time;
        if (entry->is_needed && entry->subject == SUBJECT_FORK && entry->time < time)
          g_ptr_array_add (forks, entry);
      }
  for (guint i = 0; i < forks->len; i++)
    mark_inherited (self, forks->pdata[i], forks);
}

/* No frame tells that a thread has ended, and an exit frame may be only the main thread's. */
static void
notice_ends (gpointer pid, gpointer data, gpointer unused)
{
  Group *group = data;

  if (group->pid == NO_PROCESS || group->is_gone)
    return;
  group->is_gone = !capsym_proc_exists (group->pid, 0);
  if (group->is_gone)
    end_process (group, capsym_now (), FALSE);
  for (guint i = 0; i < group->entries->len && !group->is_gone; i++)
    {
      Entry *entry = group->entries->pdata[i];

      if (entry->subject == SUBJECT_THREAD && entry->until == G_MAXINT64
          && !capsym_proc_exists (group->pid, (gint32)entry->id))
        entry->until = capsym_now ();
    }
}

static gboolean
drop_unneeded (gpointer pid, gpointer data, gpointer user_data)
{
  CapsymSession *session = user_data;
  Group *group = data;
  guint n_kept = 0;

  for (guint i = 0; i < group->entries->len; i++)
    {
      Entry *entry = g_steal_pointer (&group->entries->pdata[i]);

      if (entry->is_needed)
        {
          group->entries->pdata[n_kept++] = entry;
          continue;
        }
      if (entry->subject == SUBJECT_MAP)
        capsym_file_store_forget_map (
            session->store,
            &(CapsymMap){ .pid = group->pid, .time = entry->time, .start = entry->id });
      if (g_hash_table_lookup (group->latest, entry) == entry)
        g_hash_table_remove (group->latest, entry);
      free_entry (entry);
    }
  g_ptr_array_set_size (group->entries, (int)n_kept);
  if (n_kept == 0)
    capsym_session_forget_process (session, group->pid);
  return n_kept == 0;
}

void
capsym_side_band_log_forget (CapsymSideBandLog *self, gint64 time, CapsymSession *session)
{
  g_hash_table_foreach (self->groups, notice_ends, NULL);
  mark_needed (self, time);
  g_hash_table_foreach_remove (self->groups, drop_unneeded, session);
}

static void
write_group (gpointer pid, gpointer data, gpointer writer)
{
  const Group *group = data;

  for (guint i = 0; i < group->entries->len; i++)
    {
      const Entry *entry = group->entries->pdata[i];

      if (entry->is_needed && entry->thread_name != NULL)
        capsym_note_write_thread (writer, entry->time, group->pid, (gint32)entry->id,
                                  entry->thread_name);
      else if (entry->is_needed)
        capsym_writer_copy_frame (writer, (const guint8 *)entry->frame, entry->length);
    }
}

void
capsym_side_band_log_write (CapsymSideBandLog *self, gint64 time, CapsymWriter *writer)
{
  mark_needed (self, time);
  g_hash_table_foreach (self->groups, write_group, writer);
}
