/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-call-frames-tasks-private.h"

#include "files/capsym-file-message-private.h"
#include "files/capsym-unpack-private.h"
#include "resolve/elf/capsym-eh-frame-private.h"

#include <sys/mman.h>

typedef struct
{
  CapsymElf *elf;
  guint n_registers;
  Elf *handle;
  gpointer image; /* mapped or copied, unless libelf reads the descriptor */
  gboolean is_mapped;
  Dwarf_CFI *eh_frame;
  gboolean has_unread_debug_frame;
  Dwarf *dwarf;
} Reader;

static void
free_reader (gpointer data)
{
  Reader *self = data;

  g_clear_pointer (&self->eh_frame, dwarf_cfi_end);
  g_clear_pointer (&self->dwarf, dwarf_end);
  elf_end (self->handle);
  if (self->is_mapped)
    munmap (self->image, self->elf->file->size);
  else
    g_free (self->image);
  g_clear_pointer (&self->elf, capsym_elf_free);
  g_free (self);
}

/* libelf writes to an image when it unpacks a section, so each handle has its own. Only a private
 * file is mapped: another might be cut short, which would raise SIGBUS. */
static Elf *
open_handle (Reader *self)
{
  const CapsymFile *file = self->elf->file;
  gsize size;

  elf_version (EV_CURRENT);
  if (file->whole == NULL && file->bytes == NULL)
    return elf_begin (file->fd, ELF_C_READ, NULL);
  if (file->is_private && file->bytes == NULL && file->base % sysconf (_SC_PAGESIZE) == 0)
    {
      gpointer image = mmap (NULL, file->size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file->fd,
                             (off_t)file->base);

      self->is_mapped = image != MAP_FAILED;
      self->image = self->is_mapped ? image : NULL;
    }
  else
    {
      GBytes *bytes = capsym_file_read_all (file, NULL);

      self->image = bytes != NULL ? g_bytes_unref_to_data (bytes, &size) : NULL;
    }
  return self->image != NULL ? elf_memory (self->image, file->size) : NULL;
}

/* libdw would read or unpack each section, whatever its size. So it sees only the call frame
 * information, and that only within the limits. */
static void
hide_other_sections (Reader *self)
{
  const CapsymSection *debug_frame = capsym_elf_find_debug_section (self->elf, "frame"), *section;

  for (guint i = 1; (section = capsym_elf_get_section (self->elf, i)) != NULL; i++)
    {
      GElf_Shdr header = section->header;
      CapsymPackedSection packed;
      const gboolean is_usable
          = (section == debug_frame || g_str_has_prefix (section->name, ".eh_frame"))
            && capsym_packed_section_init (&packed, self->elf, section, NULL)
            && packed.size <= CAPSYM_MAX_UNPACKED_SIZE;

      self->has_unread_debug_frame |= is_usable && section == debug_frame;
      if (is_usable || (i == self->elf->names_index && self->elf->names != NULL))
        continue;
      header.sh_type = SHT_NOBITS;
      header.sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
      gelf_update_shdr (elf_getscn (self->handle, i), &header);
    }
}

/* libdw uses the search table in `.eh_frame_hdr` only if that section's header comes before
 * `.eh_frame`'s, and otherwise reads every entry. gold and mold put it after. The headers of an
 * image in memory must stay, since libelf has already taken pointers from them. */
static void
put_search_table_first (const Reader *self)
{
  const CapsymElf *elf = self->elf;
  const CapsymSection *first = capsym_elf_get_section (elf, 0);
  const CapsymSection *entries = capsym_elf_find_section (elf, ".eh_frame");
  const CapsymSection *table = capsym_elf_find_section (elf, ".eh_frame_hdr");
  GElf_Shdr entries_header, table_header;

  if (self->image != NULL || entries == NULL || table == NULL || table < entries)
    return;

  Elf_Scn *earlier = elf_getscn (self->handle, entries - first),
          *later = elf_getscn (self->handle, table - first);
  if (gelf_getshdr (earlier, &entries_header) != NULL
      && gelf_getshdr (later, &table_header) != NULL)
    {
      gelf_update_shdr (earlier, &table_header);
      gelf_update_shdr (later, &entries_header);
    }
}

static GHashTable *
get_readers (CapsymTaskContext *context)
{
  if (context->state == NULL)
    {
      context->state = g_hash_table_new_full (NULL, NULL, NULL, free_reader);
      context->free_state = (GDestroyNotify)g_hash_table_unref;
    }
  return context->state;
}

static gpointer
get_key (const CapsymMessage *request)
{
  guint32 number;

  g_variant_get_child (request->value, 0, "u", &number);
  return GUINT_TO_POINTER (number);
}

static GVariant *
run_open (CapsymTaskContext *context, CapsymMessage *request)
{
  Reader *self = g_new0 (Reader, 1);
  gboolean uses_debug_frame;

  g_hash_table_insert (get_readers (context), get_key (request), self);
  g_variant_get (request->value, "(u*ub)", NULL, NULL, &self->n_registers, &uses_debug_frame);
  self->elf = capsym_message_steal_elf (request, 1);
  if (self->elf == NULL || (self->handle = open_handle (self)) == NULL)
    return g_variant_new ("()");

  hide_other_sections (self);
  put_search_table_first (self);
  self->has_unread_debug_frame &= uses_debug_frame;

  /* Without an `.eh_frame` section, libdw reads everything from PT_GNU_EH_FRAME's table to the end
   * of the file. */
  if (capsym_elf_find_section (self->elf, ".eh_frame") != NULL
      || self->elf->file->size <= CAPSYM_MAX_UNPACKED_SIZE)
    self->eh_frame = dwarf_getcfi_elf (self->handle);
  return g_variant_new ("()");
}

/* `.debug_frame` only when needed, since it may have to be unpacked. */
static Dwarf_Frame *
find_frame (Reader *self, guint64 vaddr)
{
  Dwarf_Frame *frame;

  if (self->eh_frame != NULL && dwarf_cfi_addrframe (self->eh_frame, vaddr, &frame) == 0)
    return frame;
  if (self->has_unread_debug_frame)
    self->dwarf = dwarf_begin_elf (self->handle, DWARF_C_READ, NULL);
  self->has_unread_debug_frame = FALSE;

  Dwarf_CFI *debug_frame = self->dwarf != NULL ? dwarf_getcfi (self->dwarf) : NULL;
  return debug_frame != NULL && dwarf_cfi_addrframe (debug_frame, vaddr, &frame) == 0 ? frame
                                                                                      : NULL;
}

/* Copies member by member and zeroes the padding, so that equal rules have equal bytes. */
static void
append_ops (GByteArray *rules, const Dwarf_Op *ops, gsize n_ops)
{
  for (gsize i = 0; i < n_ops; i++)
    {
      Dwarf_Op op;
      memset (&op, 0, sizeof op);
      op.atom = ops[i].atom;
      op.number = ops[i].number;
      op.number2 = ops[i].number2;
      op.offset = ops[i].offset;
      g_byte_array_append (rules, (const guint8 *)&op, sizeof op);
    }
}

/* Fills @row but for its kind and addresses, and appends the operations to @bytes. */
static CapsymUnwindRulesKind
read_frame (const Reader *self, Dwarf_Frame *frame, CapsymCallFrameRow *row, GByteArray *bytes)
{
  Dwarf_Op room[3], *ops;
  size_t n_ops;
  bool is_signal;

  row->return_register = dwarf_frame_info (frame, NULL, NULL, &is_signal);
  if (row->return_register >= self->n_registers || dwarf_frame_cfa (frame, &ops, &n_ops) != 0
      || n_ops == 0 || n_ops > CAPSYM_MAX_RULE_OPS)
    return CAPSYM_RULES_NONE;
  row->n_cfa_ops = n_ops;
  append_ops (bytes, ops, n_ops);

  /* libdw 0.188 reports some callee-saved registers, such as rbx, as undefined by default. So an
   * undefined rule is believed only for the return address. */
  for (guint i = 0; i < self->n_registers; i++)
    {
      memset (room, 0, sizeof room);
      if (dwarf_frame_register (frame, (int)i, room, &ops, &n_ops) != 0
          || n_ops > CAPSYM_MAX_RULE_OPS)
        return CAPSYM_RULES_NONE;
      if (i == row->return_register && n_ops == 0 && ops != NULL)
        return CAPSYM_RULES_OUTERMOST;
      row->n_ops[i] = n_ops;
      append_ops (bytes, ops, n_ops);
    }
  return is_signal ? CAPSYM_RULES_SIGNAL : CAPSYM_RULES_CALL;
}

/* After DW_CFA_restore_state, libdw gives the start of the row that was remembered. The start is
 * right if the row that is there has the same end. */
static void
measure_row (Reader *self, Dwarf_Frame *frame, guint64 vaddr, CapsymCallFrameRow *row)
{
  Dwarf_Addr start = vaddr, end = vaddr + 1, other_end = 0;

  dwarf_frame_info (frame, &start, &end, NULL);

  Dwarf_Frame *first = start < vaddr ? find_frame (self, start) : NULL;

  if (first != NULL)
    dwarf_frame_info (first, NULL, &other_end, NULL);
  free (first);
  row->start = other_end == end ? start : vaddr;
  row->end = end;
}

static GVariant *
run_find (CapsymTaskContext *context, CapsymMessage *request)
{
  Reader *self = g_hash_table_lookup (get_readers (context), get_key (request));
  g_autoptr (GByteArray) bytes
      = g_byte_array_set_size (g_byte_array_new (), sizeof (CapsymCallFrameRow));
  CapsymCallFrameRow row;
  guint64 vaddr;

  g_variant_get_child (request->value, 1, "t", &vaddr);
  memset (&row, 0, sizeof row);

  Dwarf_Frame *frame = find_frame (self, vaddr);

  if (frame != NULL)
    {
      row.kind = read_frame (self, frame, &row, bytes);
      measure_row (self, frame, vaddr, &row);
    }
  free (frame);
  memcpy (bytes->data, &row, sizeof row);
  return g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, bytes->data, bytes->len, 1);
}

static GVariant *
run_extents (CapsymTaskContext *context, CapsymMessage *request)
{
  const Reader *self = g_hash_table_lookup (get_readers (context), get_key (request));
  g_autoptr (GArray) extents = capsym_eh_frame_read_extents (self->elf);

  return g_variant_new_fixed_array (G_VARIANT_TYPE ("(tt)"), extents->data, extents->len,
                                    sizeof (CapsymExtent));
}

static GVariant *
run_close (CapsymTaskContext *context, CapsymMessage *request)
{
  g_hash_table_remove (get_readers (context), get_key (request));
  return g_variant_new ("()");
}

const CapsymTask capsym_call_frames_open_task = { "call-frames-open", "()", run_open };
const CapsymTask capsym_call_frames_find_task = { "call-frames-find", "ay", run_find };
const CapsymTask capsym_call_frames_extents_task = { "call-frames-extents", "a(tt)", run_extents };
const CapsymTask capsym_call_frames_close_task = { "call-frames-close", "()", run_close };
