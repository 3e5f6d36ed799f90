/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "record/capsym-running-process-private.h"

#include "base/capsym-io-private.h"
#include "capture/capsym-note-private.h"
#include "files/capsym-mapped-file-private.h"
#include "files/capsym-moved-text-private.h"
#include "process/capsym-map-kind-private.h"
#include "process/capsym-proc-private.h"
#include "process/capsym-proc-text-private.h"

/* Code that was moved to anonymous memory, as for huge pages, gets the file of the map next to it
 * if it came from there. */
static gboolean
restore_moved_text (CapsymProcMap *line, const CapsymProcMap *neighbour)
{
  if (capsym_map_get_kind (&neighbour->map) != CAPSYM_MAP_FILE)
    return FALSE;

  g_autoptr (CapsymFile) file
      = capsym_mapped_file_open (&neighbour->map, neighbour->device, 0, NULL, NULL);
  if (file == NULL || !capsym_moved_text_restore (&line->map, &neighbour->map, file))
    return FALSE;
  line->device = neighbour->device;
  return TRUE;
}

static void
add_map (CapsymSession *session, GArray *lines, guint index)
{
  CapsymProcMap *line = &g_array_index (lines, CapsymProcMap, index);

  if (capsym_map_may_be_moved_text (&line->map)
      && !(index > 0 && restore_moved_text (line, line - 1)) && index + 1 < lines->len)
    restore_moved_text (line, line + 1);

  CapsymMap map = line->map;
  capsym_session_announce_map (session, &map, line->device, FALSE);
  capsym_file_store_complete_map (session->store, &map);
  capsym_live_processes_add (session->maps, &map);
  capsym_writer_add_map (capsym_session_get_writer (session), &map);
}

/* /proc names only the main thread's stack. Another's is large, and lies right above its guard. */
static void
add_data_map (CapsymSession *session, const GArray *lines, guint index, guint n_threads)
{
  CapsymMap map = g_array_index (lines, CapsymProcMap, index).map;
  const CapsymMap *below = &g_array_index (lines, CapsymProcMap, MAX (index, 1) - 1).map;

  if (n_threads > 1 && capsym_map_get_kind (&map) == CAPSYM_MAP_ANONYMOUS && *map.path != '['
      && capsym_map_get_kind (below) == CAPSYM_MAP_ANONYMOUS && below->end == map.start
      && below->end - below->start <= CAPSYM_MAX_STACK_GUARD_SIZE
      && map.end - map.start >= CAPSYM_MIB)
    map.path = CAPSYM_STACK_PATH;
  capsym_writer_add_map (capsym_session_get_writer (session), &map);
}

/* Returns whether the process has maps. Once its main thread has ended, /proc shows them only for
 * the other threads. */
static gboolean
add_maps (CapsymSession *session, gint32 pid, const GArray *threads, gint64 time)
{
  g_autofree char *text = capsym_read_text ("/proc/%d/maps", pid);

  if (text != NULL && *text == '\0' && threads->len > 1)
    {
      g_free (text);
      text = capsym_read_text ("/proc/%d/maps", g_array_index (threads, gint32, threads->len - 1));
    }
  g_autoptr (GArray) lines = capsym_proc_parse_maps (text, pid, time);
  for (guint i = 0; i < lines->len; i++)
    if (g_array_index (lines, CapsymProcMap, i).is_executable)
      add_map (session, lines, i);
    else if (session->wants_data_maps)
      add_data_map (session, lines, i, threads->len);
  return lines->len > 0;
}

static char *
dup_command_line (gint32 pid)
{
  g_autofree char *path = g_strdup_printf ("/proc/%d/cmdline", pid);
  g_autofree char *text = NULL;
  gsize length;

  if (!g_file_get_contents (path, &text, &length, NULL) || length == 0)
    return capsym_read_text ("/proc/%d/comm", pid);
  for (gsize i = 0; i < length; i++)
    text[i] = text[i] != '\0' ? text[i] : ' ';
  return g_strchomp (g_steal_pointer (&text));
}

void
capsym_describe_running_process (CapsymSession *session, gint32 pid, gint64 time)
{
  g_autofree char *command_line = dup_command_line (pid);
  g_autoptr (GArray) threads = capsym_proc_list_threads (pid);
  if (command_line == NULL)
    return;

  capsym_writer_add_process (capsym_session_get_writer (session), time, pid, command_line);
  for (guint i = 0; i < threads->len; i++)
    {
      const gint32 tid = g_array_index (threads, gint32, i);
      g_autofree char *name = capsym_read_text ("/proc/%d/task/%d/comm", pid, tid);
      if (name != NULL)
        capsym_note_write_thread (capsym_session_get_writer (session), time, pid, tid, name);
    }
  if (add_maps (session, pid, threads, time))
    capsym_session_embed_mountinfo (session, pid, time);
}
