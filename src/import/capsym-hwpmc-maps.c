/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "import/capsym-hwpmc-maps-private.h"

#include "base/capsym-text-private.h"
#include "files/capsym-elf-private.h"
#include "files/capsym-root-private.h"

#define PAGE 4096

typedef struct
{
  GElf_Phdr code; /* from the start of its page; empty if the file is of no use */
  guint64 entry;
  gboolean is_movable;
  char *loader; /* or NULL */
} Layout;

struct _CapsymHwpmcMaps
{
  CapsymWriter *writer;
  const char *sysroot;
  GHashTable *layouts; /* by path */
  char *first_missing; /* these two are printable, or NULL */
  char *first_unplaced;
  guint n_missing;
};

static void
free_layout (gpointer layout)
{
  g_free (((Layout *)layout)->loader);
  g_free (layout);
}

CapsymHwpmcMaps *
capsym_hwpmc_maps_new (CapsymWriter *writer, const char *sysroot)
{
  const CapsymHwpmcMaps self
      = { writer, sysroot, g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_layout) };
  return g_memdup2 (&self, sizeof self);
}

void
capsym_hwpmc_maps_free (CapsymHwpmcMaps *self)
{
  g_hash_table_unref (self->layouts);
  g_free (self->first_missing);
  g_free (self->first_unplaced);
  g_free (self);
}

/* With several segments of code, nothing would say which one a map is. */
static void
read_layout (Layout *layout, const CapsymElf *elf)
{
  GElf_Phdr segment;
  guint n_code = 0;

  for (guint i = 0; i < elf->segments->len; i++)
    if (g_array_index (elf->segments, GElf_Phdr, i).p_flags & PF_X)
      layout->code = n_code++ == 0 ? g_array_index (elf->segments, GElf_Phdr, i) : (GElf_Phdr){ 0 };

  const guint64 lead = layout->code.p_vaddr % PAGE;
  g_autoptr (GBytes) loader
      = capsym_elf_find_segment (elf, PT_INTERP, &segment)
            ? capsym_file_read_part (elf->file, segment.p_offset, MIN (segment.p_filesz, PATH_MAX))
            : NULL;
  CapsymCursor text = capsym_elf_cursor (elf, loader);

  layout->code.p_vaddr -= lead;
  layout->code.p_offset -= lead;
  layout->code.p_memsz += lead;
  layout->entry = elf->header.e_entry;
  layout->is_movable = elf->header.e_type == ET_DYN;
  layout->loader = loader != NULL ? g_strdup (capsym_cursor_string (&text)) : NULL;
}

static const Layout *
get_layout (CapsymHwpmcMaps *self, const char *path)
{
  Layout *layout = g_hash_table_lookup (self->layouts, path);
  if (layout != NULL)
    return layout;

  g_autoptr (CapsymFile) file
      = self->sysroot != NULL ? capsym_file_open_in (self->sysroot, path, NULL) : NULL;
  g_autoptr (CapsymElf) elf = file != NULL ? capsym_elf_open (file, NULL) : NULL;

  g_hash_table_insert (self->layouts, g_strdup (path), layout = g_new0 (Layout, 1));
  if (elf != NULL)
    read_layout (layout, elf);
  if (layout->code.p_memsz == 0 && self->n_missing++ == 0)
    self->first_missing = capsym_text_dup_printable (path);
  return layout;
}

void
capsym_hwpmc_maps_add (CapsymHwpmcMaps *self, gint64 time, gint32 pid, guint64 start,
                       const char *path)
{
  const GElf_Phdr *code = &get_layout (self, path)->code;

  if (code->p_memsz > 0)
    capsym_writer_add_map (self->writer,
                           &(CapsymMap){ .pid = pid,
                                         .time = time,
                                         .start = start,
                                         .end = capsym_address_add (start, code->p_memsz),
                                         .file_offset = code->p_offset,
                                         .path = path });
}

static void
add_moved (CapsymHwpmcMaps *self, gint64 time, gint32 pid, const char *path, guint64 bias)
{
  capsym_hwpmc_maps_add (self, time, pid, get_layout (self, path)->code.p_vaddr + bias, path);
}

void
capsym_hwpmc_maps_add_program (CapsymHwpmcMaps *self, gint64 time, gint32 pid, const char *path,
                               guint64 bias, guint64 loader_bias)
{
  const Layout *program = get_layout (self, path);

  add_moved (self, time, pid, path, bias);
  if (program->loader != NULL)
    add_moved (self, time, pid, program->loader, loader_bias);
}

void
capsym_hwpmc_maps_add_program_by_entry (CapsymHwpmcMaps *self, gint64 time, gint32 pid,
                                        const char *path, guint64 entry)
{
  const Layout *program = get_layout (self, path);
  const char *first = program->loader != NULL ? program->loader : path;

  add_moved (self, time, pid, first, entry - get_layout (self, first)->entry);
  if (program->loader != NULL && !program->is_movable)
    add_moved (self, time, pid, path, 0);
  else if (program->loader != NULL && self->first_unplaced == NULL)
    self->first_unplaced = capsym_text_dup_printable (path);
}

void
capsym_hwpmc_maps_warn (const CapsymHwpmcMaps *self, CapsymProgress *progress)
{
  if (self->n_missing > 0)
    capsym_progress_warn (
        progress,
        _ ("Code in “%s” and any other missing files (%u in all) has no names; import again with "
           "--sysroot, naming a copy of the recorded machine’s files"),
        self->first_missing, self->n_missing);
  if (self->first_unplaced != NULL)
    capsym_progress_warn (progress,
                          _ ("FreeBSD 13 does not log where it loads a position-independent "
                             "program, so the code of “%s” has no names; attach pmcstat to the "
                             "running program, or link the program with -no-pie"),
                          self->first_unplaced);
}
