/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "files/capsym-mounts-private.h"

#include "base/capsym-text-private.h"

/* A line of mountinfo or of /proc/mounts. */
typedef struct
{
  char *source;
  char *root; /* the folder of the file system that is mounted */
  char *point;
  char *type;
  char *options;
} Mount;

struct _CapsymMounts
{
  CapsymCapture *capture;
  const CapsymProcessTable *processes;
  GArray *host_mounts;
  GHashTable *overlays; /* from a pid to its overlay frames, by layer */
  GHashTable *mounts_by_pid;
  GHashTable *mounts_by_checksum; /* most processes share one mountinfo */
  guint n_lines;
};

static void
clear_mount (gpointer data)
{
  Mount *mount = data;
  g_free (mount->source);
  g_free (mount->root);
  g_free (mount->point);
  g_free (mount->type);
  g_free (mount->options);
}

static char *
take_word (CapsymText *line)
{
  const CapsymText word = capsym_text_next_word (line);
  return g_strndup (word.at, word.length);
}

/* The kernel writes spaces and the like as octal escapes. */
static char *
unescape (const char *text)
{
  return g_str_has_suffix (text, "\\") ? g_strdup (text) : g_strcompress (text);
}

static char *
take_path (CapsymText *line)
{
  g_autofree char *word = take_word (line);
  return unescape (word);
}

/* Every value of an option, since overlayfs repeats some. */
static void
add_option_values (GPtrArray *values, const Mount *mount, const char *prefix)
{
  g_auto (GStrv) options = g_strsplit (mount->options, ",", 0);

  for (guint i = 0; options[i] != NULL; i++)
    if (g_str_has_prefix (options[i], prefix))
      {
        g_auto (GStrv) parts = g_strsplit (options[i] + strlen (prefix), ":", 0);
        for (guint part = 0; parts[part] != NULL; part++)
          if (*parts[part] == '/')
            g_ptr_array_add (values, unescape (parts[part]));
      }
}

static Mount
parse_mountinfo_line (CapsymText line)
{
  Mount mount;

  for (guint i = 0; i < 3; i++)
    capsym_text_next_word (&line);
  mount.root = take_path (&line);
  mount.point = take_path (&line);
  while (line.length > 0 && !capsym_text_equal (capsym_text_next_word (&line), "-"))
    continue;
  mount.type = take_word (&line);
  mount.source = take_path (&line);
  mount.options = take_word (&line);
  return mount;
}

static Mount
parse_mounts_line (CapsymText line)
{
  g_autoptr (GPtrArray) subvolumes = g_ptr_array_new_with_free_func (g_free);
  Mount mount;

  mount.source = take_path (&line);
  mount.point = take_path (&line);
  mount.type = take_word (&line);
  mount.options = take_word (&line);
  add_option_values (subvolumes, &mount, "subvol=");
  mount.root = g_strdup (subvolumes->len > 0 ? subvolumes->pdata[0] : "/");
  return mount;
}

static GArray *
parse (CapsymMounts *self, GBytes *bytes, Mount (*parse_line) (CapsymText))
{
  GArray *mounts = g_array_new (FALSE, FALSE, sizeof (Mount));
  CapsymText text = bytes != NULL ? capsym_text_from_bytes (bytes) : (CapsymText){ 0 }, line;

  g_array_set_clear_func (mounts, clear_mount);
  for (; self->n_lines < CAPSYM_MAX_MOUNTS && capsym_text_next_line (&text, &line); self->n_lines++)
    if (line.length <= CAPSYM_MAX_MOUNT_LENGTH)
      {
        const Mount mount = parse_line (line);
        g_array_append_val (mounts, mount);
      }
  return mounts;
}

static int
compare_layers (gconstpointer a, gconstpointer b)
{
  return CAPSYM_COMPARE ((*(const CapsymFrame *const *)a)->overlay.layer,
                         (*(const CapsymFrame *const *)b)->overlay.layer);
}

static void
sort_layers (gpointer pid, gpointer frames, gpointer user_data)
{
  g_ptr_array_sort (frames, compare_layers);
}

static void
list_overlays (CapsymMounts *self)
{
  for (guint i = 0; i < self->capture->side_band->len; i++)
    {
      CapsymFrame *frame = &g_array_index (self->capture->side_band, CapsymFrame, i);
      if (frame->type != CAPSYM_FRAME_OVERLAY)
        continue;

      if (!g_hash_table_contains (self->overlays, GINT_TO_POINTER (frame->pid)))
        g_hash_table_insert (self->overlays, GINT_TO_POINTER (frame->pid), g_ptr_array_new ());
      g_ptr_array_add (g_hash_table_lookup (self->overlays, GINT_TO_POINTER (frame->pid)), frame);
    }
  g_hash_table_foreach (self->overlays, sort_layers, NULL);
}

CapsymMounts *
capsym_mounts_new (CapsymCapture *capture, const CapsymProcessTable *processes)
{
  CapsymMounts *self = g_new0 (CapsymMounts, 1);
  g_autoptr (GBytes) host_text = capsym_capture_dup_file (capture, "/proc/mounts", NULL);

  /* Only this tells which folder of its file system a mount shows. Sysprof does not embed it. */
  g_autoptr (GBytes) host_info = capsym_capture_dup_file (capture, "/proc/self/mountinfo", NULL);

  self->capture = capture;
  self->processes = processes;
  self->host_mounts = host_info != NULL ? parse (self, host_info, parse_mountinfo_line)
                                        : parse (self, host_text, parse_mounts_line);
  self->overlays = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
  self->mounts_by_pid = g_hash_table_new (NULL, NULL);
  self->mounts_by_checksum
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
  list_overlays (self);
  return self;
}

void
capsym_mounts_free (CapsymMounts *self)
{
  g_array_unref (self->host_mounts);
  g_hash_table_unref (self->overlays);
  g_hash_table_unref (self->mounts_by_pid);
  g_hash_table_unref (self->mounts_by_checksum);
  g_free (self);
}

static const GArray *
get_mountinfo (CapsymMounts *self, gint32 pid)
{
  gpointer mounts = NULL;
  if (g_hash_table_lookup_extended (self->mounts_by_pid, GINT_TO_POINTER (pid), NULL, &mounts))
    return mounts;

  g_autofree char *path = g_strdup_printf ("/proc/%d/mountinfo", pid);
  g_autoptr (GBytes) text = capsym_capture_dup_file (self->capture, path, NULL);
  g_autofree char *sum = text != NULL ? g_compute_checksum_for_bytes (G_CHECKSUM_SHA1, text) : NULL;
  if (text != NULL && (mounts = g_hash_table_lookup (self->mounts_by_checksum, sum)) == NULL)
    {
      mounts = parse (self, text, parse_mountinfo_line);
      g_hash_table_insert (self->mounts_by_checksum, g_steal_pointer (&sum), mounts);
    }
  g_hash_table_insert (self->mounts_by_pid, GINT_TO_POINTER (pid), mounts);
  return mounts;
}

/* The pid whose mounts the capture recorded: this one, or else its nearest such ancestor. */
static gint32
find_described_pid (CapsymMounts *self, gint32 pid, gint64 time)
{
  const CapsymProcess *process = capsym_process_table_find (self->processes, pid, time);

  if (process == NULL)
    return pid;

  CapsymAncestorIter ancestors = capsym_process_iter_ancestors (process, CAPSYM_ANCESTORS_ALL);

  do
    {
      const gint32 candidate = ancestors.at.process->pid;

      if (get_mountinfo (self, candidate) != NULL
          || g_hash_table_contains (self->overlays, GINT_TO_POINTER (candidate)))
        return candidate;
    }
  while (capsym_ancestor_iter_next (&ancestors));
  return pid;
}

/* What follows @folder in @path, or NULL if @path is not within it. */
static const char *
get_rest (const char *path, const char *folder)
{
  gsize length = strlen (folder);

  while (length > 0 && folder[length - 1] == '/')
    length--;
  return *folder == '/' && strncmp (path, folder, length) == 0
                 && (path[length] == '/' || path[length] == '\0')
             ? path + length
             : NULL;
}

static void
clear_host_path (gpointer data)
{
  g_free (((CapsymHostPath *)data)->root);
  g_free (((CapsymHostPath *)data)->inner);
}

/* @rest is empty where the file itself is mounted. */
static void
add_host_path (GArray *paths, const char *folder, const char *rest)
{
  const CapsymHostPath path
      = { g_strdup (*rest != '\0' ? folder : "/"), g_strdup (*rest != '\0' ? rest : folder) };
  g_array_append_val (paths, path);
}

static void
add_overlays (GArray *paths, const GPtrArray *frames, const char *path)
{
  for (guint i = 0; frames != NULL && i < frames->len; i++)
    {
      const CapsymFrame *frame = frames->pdata[i];
      const char *rest = get_rest (path, frame->overlay.container_path);
      if (rest != NULL)
        add_host_path (paths, frame->overlay.host_path, rest);
    }
}

/* The innermost mount, and of equal ones the latest. */
static const Mount *
find_mount (const GArray *mounts, const char *path)
{
  const Mount *found = NULL;

  for (guint i = 0; mounts != NULL && i < mounts->len; i++)
    {
      const Mount *mount = &g_array_index (mounts, Mount, i);
      if (get_rest (path, mount->point) != NULL
          && (found == NULL || strlen (mount->point) >= strlen (found->point)))
        found = mount;
    }
  return found;
}

static gboolean
is_same_file_system (const Mount *mount, const Mount *host)
{
  /* Many file systems share a source such as "tmpfs" or "overlay", so there the options have to
   * agree too. */
  return g_str_equal (mount->source, host->source)
         && (*mount->source == '/'
             || (g_str_equal (mount->type, host->type)
                 && g_str_has_suffix (host->options,
                                      mount->options + strcspn (mount->options, ","))));
}

/* Returns whether the host had the same file at the same path. */
static gboolean
add_mounted (CapsymMounts *self, GArray *paths, const Mount *mount, const char *path)
{
  g_autoptr (GPtrArray) folders = g_ptr_array_new_with_free_func (g_free);
  const char *rest = get_rest (path, mount->point);

  for (guint i = 0; i < self->host_mounts->len; i++)
    {
      const Mount *host = &g_array_index (self->host_mounts, Mount, i);
      const char *below
          = is_same_file_system (mount, host) ? get_rest (mount->root, host->root) : NULL;
      if (below == NULL)
        continue;

      /* Two slashes at the start of a path would stay, and make it another path. */
      g_autofree char *joined = g_build_filename (host->point, below + (*below == '/'), NULL);
      g_ptr_array_add (folders, g_canonicalize_filename (joined, "/"));
      if (g_str_equal (folders->pdata[folders->len - 1], mount->point))
        return TRUE;
    }

  g_autoptr (GPtrArray) layers = g_ptr_array_new_with_free_func (g_free);
  add_option_values (layers, mount, "upperdir=");
  add_option_values (layers, mount, "lowerdir=");
  add_option_values (layers, mount, "lowerdir+=");
  for (guint i = 0; i < layers->len; i++)
    {
      g_autofree char *folder = g_build_filename (layers->pdata[i], mount->root, NULL);
      add_host_path (paths, folder, rest);
    }
  for (guint i = 0; i < folders->len; i++)
    add_host_path (paths, folders->pdata[i], rest);

  /* Without the host's mount table, only an overlay or a bind mount of a subfolder shows that the
   * process saw other files. */
  return self->host_mounts->len == 0 && layers->len == 0 && g_str_equal (mount->root, "/");
}

GArray *
capsym_mounts_translate (CapsymMounts *self, gint32 pid, gint64 time, const char *path,
                         gboolean *is_contained)
{
  GArray *paths = g_array_new (FALSE, FALSE, sizeof (CapsymHostPath));
  const gint32 described_pid = find_described_pid (self, pid, time);
  const Mount *mount = find_mount (get_mountinfo (self, described_pid), path);

  g_array_set_clear_func (paths, clear_host_path);
  add_overlays (paths, g_hash_table_lookup (self->overlays, GINT_TO_POINTER (described_pid)), path);
  *is_contained = paths->len > 0;
  if (mount != NULL && !add_mounted (self, paths, mount, path))
    *is_contained = TRUE;
  add_host_path (paths, "/", path);
  return paths;
}
