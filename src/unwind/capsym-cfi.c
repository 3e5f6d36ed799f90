/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-cfi-private.h"

#include "capture/capsym-stack-private.h"
#include "files/capsym-elf-private.h"
#include "files/capsym-unpack-private.h"
#include "resolve/elf/capsym-elf-plt-private.h"
#include "unwind/capsym-entries-private.h"
#include "unwind/capsym-inference-private.h"
#include "unwind/capsym-sframe-private.h"

#include <dwarf.h>

/* Far more than any compiler writes for one register. */
#define MAX_OPS 64

/* For each caller without a frame pointer, in a file that counts as built with them. */
#define MIN_FRAMED_CALLERS 200

/* PT_GNU_SFRAME, which is newer than the headers that the build may have. */
#define SEGMENT_SFRAME 0x6474e554

/* What is asked about a file offset. */
typedef enum
{
  QUERY_EXACT,
  QUERY_RETURN,
  QUERY_START_CODE,
  N_QUERIES
} Query;

struct _CapsymCfi
{
  const CapsymMachine *machine;
  CapsymElf *elf;
  Dwarf_CFI *eh_frame;
  gboolean has_unread_debug_frame;
  Dwarf *dwarf;
  CapsymRange sframe_range;
  gboolean has_unread_sframe;
  GBytes *sframe;
  CapsymCode code;
  CapsymEntries *entries;
  CapsymFunctions *functions; /* made when first needed */
  guint n_framed_callers;     /* among the return addresses whose rules were inferred */
  guint n_frameless_callers;
  GArray *stubs;         /* CapsymRange of virtual addresses */
  GHashTable *by_offset; /* from a file offset and a Query to the answer */
  GHashTable *distinct;  /* a set of GBytes, which own the rules */
};

/* Hides from libdw every section but the call frame information, and that too if it is past the
 * limits. Also lists the PLT sections. */
static void
hide_other_sections (CapsymCfi *self)
{
  const CapsymSection *debug_frame = capsym_elf_find_debug_section (self->elf, "frame"), *section;
  const CapsymSection *names = NULL;
  size_t names_index;

  if (elf_getshdrstrndx (self->elf->elf, &names_index) == 0)
    names = capsym_elf_get_section (self->elf, names_index);

  for (guint i = 1; (section = capsym_elf_get_section (self->elf, i)) != NULL; i++)
    {
      const CapsymRange range
          = { section->header.sh_addr, section->header.sh_addr + section->header.sh_size };
      CapsymPackedSection packed;
      const gboolean is_usable
          = (section == debug_frame || g_str_has_prefix (section->name, ".eh_frame"))
            && capsym_packed_section_init (&packed, self->elf, section, NULL)
            && packed.size <= CAPSYM_MAX_UNPACKED_SIZE;

      if (capsym_section_is_plt (section))
        g_array_append_val (self->stubs, range);
      if (!is_usable && section != names)
        capsym_elf_hide_section (self->elf, section);
      self->has_unread_debug_frame |= is_usable && section == debug_frame;
    }
}

/* libdw uses the search table in `.eh_frame_hdr` only if that section's header comes before
 * `.eh_frame`'s, and otherwise reads every entry. gold and mold put it after. The headers of an
 * image in memory must stay, since libelf has already taken pointers from them. */
static void
put_search_table_first (const CapsymElf *elf)
{
  const CapsymSection *first = capsym_elf_get_section (elf, 0);
  const CapsymSection *entries = capsym_elf_find_section (elf, ".eh_frame");
  const CapsymSection *table = capsym_elf_find_section (elf, ".eh_frame_hdr");
  GElf_Shdr entries_header, table_header;

  if (elf->image != NULL || entries == NULL || table == NULL || table < entries)
    return;

  Elf_Scn *earlier = elf_getscn (elf->elf, entries - first),
          *later = elf_getscn (elf->elf, table - first);
  if (gelf_getshdr (earlier, &entries_header) != NULL
      && gelf_getshdr (later, &table_header) != NULL)
    {
      gelf_update_shdr (earlier, &table_header);
      gelf_update_shdr (later, &entries_header);
    }
}

static void
locate_sframe (CapsymCfi *self)
{
  const CapsymSection *section = capsym_elf_find_section (self->elf, ".sframe");
  GElf_Phdr segment;

  if (section != NULL)
    self->sframe_range = (CapsymRange){ section->header.sh_addr,
                                        section->header.sh_addr + section->header.sh_size };
  else if (capsym_elf_find_segment (self->elf, SEGMENT_SFRAME, &segment))
    self->sframe_range = (CapsymRange){ segment.p_vaddr, segment.p_vaddr + segment.p_filesz };
  self->has_unread_sframe = self->sframe_range.end > self->sframe_range.start;
}

CapsymCfi *
capsym_cfi_new (CapsymFile *file, const char *architecture)
{
  CapsymCfi *self = g_new0 (CapsymCfi, 1);
  g_autoptr (CapsymElf) elf = file != NULL ? capsym_elf_open (file, NULL) : NULL;
  const CapsymMachine *machine
      = elf != NULL ? capsym_machine_find (architecture, capsym_elf_get_word_size (elf) == 4)
                    : NULL;

  self->stubs = g_array_new (FALSE, FALSE, sizeof (CapsymRange));
  self->by_offset = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  self->distinct
      = g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
  if (machine == NULL || elf->header.e_machine != machine->elf_machine)
    return self;

  self->machine = machine;
  self->elf = g_steal_pointer (&elf);
  self->code.machine = machine;
  self->code.file = self->elf->file;
  self->entries = capsym_entries_new (self->elf, &self->code);
  locate_sframe (self);
  hide_other_sections (self);
  put_search_table_first (self->elf);

  /* Go's `.debug_frame` omits the frame pointer, which is the only way across a switch of stacks.
   */
  self->has_unread_debug_frame &= !capsym_entries_has_go (self->entries) || machine->word_size == 4;

  /* Without an `.eh_frame` section, libdw reads everything from PT_GNU_EH_FRAME's table to the end
   * of the file. */
  if (capsym_elf_find_section (self->elf, ".eh_frame") != NULL
      || file->size <= CAPSYM_MAX_UNPACKED_SIZE)
    self->eh_frame = dwarf_getcfi_elf (self->elf->elf);
  return self;
}

void
capsym_cfi_free (CapsymCfi *self)
{
  g_hash_table_unref (self->by_offset);
  g_hash_table_unref (self->distinct);
  g_array_unref (self->stubs);
  g_bytes_unref (self->sframe);
  g_clear_pointer (&self->functions, capsym_functions_free);
  g_clear_pointer (&self->entries, capsym_entries_free);
  g_clear_pointer (&self->eh_frame, dwarf_cfi_end);
  g_clear_pointer (&self->dwarf, dwarf_end);
  g_clear_pointer (&self->elf, capsym_elf_free);
  g_free (self);
}

const CapsymMachine *
capsym_cfi_get_machine (const CapsymCfi *self)
{
  return self->machine;
}

/* `.debug_frame` only when needed, since it may have to be unpacked. */
static Dwarf_Frame *
find_frame (CapsymCfi *self, guint64 vaddr)
{
  Dwarf_Frame *frame;

  if (self->eh_frame != NULL && dwarf_cfi_addrframe (self->eh_frame, vaddr, &frame) == 0)
    return frame;
  if (self->has_unread_debug_frame)
    self->dwarf = dwarf_begin_elf (self->elf->elf, DWARF_C_READ, NULL);
  self->has_unread_debug_frame = FALSE;

  Dwarf_CFI *debug_frame = self->dwarf != NULL ? dwarf_getcfi (self->dwarf) : NULL;
  return debug_frame != NULL && dwarf_cfi_addrframe (debug_frame, vaddr, &frame) == 0 ? frame
                                                                                      : NULL;
}

static Dwarf_Frame *
find_signal_frame (CapsymCfi *self, guint64 vaddr)
{
  Dwarf_Frame *frame = find_frame (self, vaddr);
  bool is_signal = false;

  if (frame != NULL && (dwarf_frame_info (frame, NULL, NULL, &is_signal) < 0 || !is_signal))
    g_clear_pointer (&frame, free);
  return frame;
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

/* Whether @ops say that a register is saved at the CFA plus @offset. */
static gboolean
get_saved_offset (const Dwarf_Op *ops, gsize n_ops, gint32 *offset)
{
  *offset = n_ops == 2 ? (gint32)ops[1].number : 0;
  return ops[0].atom == DW_OP_call_frame_cfa
         && (n_ops == 1
             || (n_ops == 2 && ops[1].atom == DW_OP_plus_uconst
                 && (Dwarf_Word)*offset == ops[1].number));
}

/* Turns expressions into offsets, which are far quicker to apply, if all of them are that simple.
 */
static gboolean
simplify (const CapsymMachine *machine, CapsymUnwindRules *head, const Dwarf_Op *ops)
{
  CapsymUnwindRules simple;
  gint32 offset;

  memset (&simple, 0, sizeof simple);
  simple.return_register = head->return_register;
  simple.cfa_register = ops->number;
  simple.cfa_offset = (gint32)ops->number2;
  if (head->n_cfa_ops != 1 || ops->atom != DW_OP_bregx || ops->number >= machine->n_registers
      || (Dwarf_Word)simple.cfa_offset != ops->number2)
    return FALSE;

  ops++;
  for (guint i = 0; i < machine->n_registers; ops += head->n_ops[i++])
    {
      const guint n_ops = head->n_ops[i];
      if (n_ops == 0
          || (i == machine->sp && n_ops == 2 && ops[0].atom == DW_OP_call_frame_cfa
              && ops[1].atom == DW_OP_stack_value))
        continue;
      if (!get_saved_offset (ops, n_ops, &offset) || simple.n_saved == CAPSYM_MAX_SAVED_REGISTERS)
        return FALSE;
      capsym_rules_add_saved (&simple, i, offset);
    }
  memcpy (head, &simple, sizeof simple);
  return TRUE;
}

/* On AArch64, gcc keeps the CFA relative to sp even in a function that has a frame record. */
static gboolean
is_frameless (const CapsymMachine *machine, const CapsymUnwindRules *rules)
{
  return rules->n_cfa_ops == 0 && rules->cfa_register != machine->fp
         && (machine->link == 0 || capsym_rules_find_saved (rules, machine->fp) == NULL);
}

/* Fills @head but for its kind, and appends the operations to @rules. */
static CapsymUnwindRulesKind
read_frame (const CapsymMachine *machine, Dwarf_Frame *frame, CapsymUnwindRules *head,
            GByteArray *rules)
{
  Dwarf_Op room[3], *ops;
  size_t n_ops;
  bool is_signal;

  head->return_register = dwarf_frame_info (frame, NULL, NULL, &is_signal);
  if (head->return_register >= machine->n_registers || dwarf_frame_cfa (frame, &ops, &n_ops) != 0
      || n_ops == 0 || n_ops > MAX_OPS)
    return CAPSYM_RULES_NONE;
  head->n_cfa_ops = n_ops;
  append_ops (rules, ops, n_ops);

  /* libdw 0.188 reports some callee-saved registers, such as rbx, as undefined by default. So an
   * undefined rule is believed only for the return address. */
  for (guint i = 0; i < machine->n_registers; i++)
    {
      memset (room, 0, sizeof room);
      if (dwarf_frame_register (frame, (int)i, room, &ops, &n_ops) != 0 || n_ops > MAX_OPS)
        return CAPSYM_RULES_NONE;
      if (i == head->return_register && n_ops == 0 && ops != NULL)
        return CAPSYM_RULES_OUTERMOST;
      head->n_ops[i] = n_ops;
      append_ops (rules, ops, n_ops);
    }
  if (simplify (machine, head, ((const CapsymUnwindRules *)rules->data)->ops))
    g_byte_array_set_size (rules, sizeof *head);
  return is_signal ? CAPSYM_RULES_SIGNAL : CAPSYM_RULES_CALL;
}

static gboolean
is_trampoline (CapsymCfi *self, guint64 file_offset, gboolean is_return)
{
  const CapsymTrampoline *trampoline = &self->machine->trampoline;

  for (guint back = 0; back < (is_return ? 1 : trampoline->code_size); back++)
    if (capsym_code_matches (&self->code, file_offset - back, trampoline->code,
                             trampoline->code_size))
      return TRUE;
  return FALSE;
}

static gboolean
is_stub (const CapsymCfi *self, guint64 vaddr)
{
  for (guint i = 0; i < self->stubs->len; i++)
    if (capsym_range_contains (g_array_index (self->stubs, CapsymRange, i), vaddr))
      return TRUE;
  return FALSE;
}

/* `.sframe` only when needed, since most files that have it also have `.eh_frame`. */
static CapsymUnwindRulesKind
find_sframe_rules (CapsymCfi *self, guint64 vaddr, CapsymUnwindRules *head)
{
  if (self->has_unread_sframe)
    self->sframe = capsym_elf_read_loaded (self->elf, self->sframe_range.start,
                                           self->sframe_range.end - self->sframe_range.start);
  self->has_unread_sframe = FALSE;
  return capsym_sframe_find (capsym_elf_cursor (self->elf, self->sframe), self->sframe_range.start,
                             self->machine, vaddr, head);
}

static CapsymUnwindRulesKind
read_described_rules (CapsymCfi *self, guint64 vaddr, gboolean is_return, CapsymUnwindRules *head,
                      GByteArray *rules)
{
  /* Newer kernels describe their trampolines from the first byte on, not from the one before. */
  Dwarf_Frame *frame = find_frame (self, vaddr);
  if (frame == NULL && is_return)
    frame = find_signal_frame (self, vaddr + 1);

  CapsymUnwindRulesKind kind
      = frame != NULL ? read_frame (self->machine, frame, head, rules) : CAPSYM_RULES_NONE;
  free (frame);
  if (kind == CAPSYM_RULES_NONE)
    {
      memset (head, 0, sizeof *head);
      kind = find_sframe_rules (self, vaddr, head);
    }
  head->is_frameless = kind == CAPSYM_RULES_CALL && is_frameless (self->machine, head);
  return kind;
}

/* Following instructions is slow. Once a file has shown that its callers keep frame pointers, as
 * Chromium's do, only leaves need it. */
static gboolean
infer_rules (CapsymCfi *self, guint64 file_offset, gboolean is_return, CapsymUnwindRules *head)
{
  if (is_return && self->n_framed_callers >= MIN_FRAMED_CALLERS * (1 + self->n_frameless_callers))
    return FALSE;
  if (!capsym_infer_rules (&self->code, file_offset, is_return, head))
    return FALSE;

  self->n_framed_callers += is_return && !head->is_frameless;
  self->n_frameless_callers += is_return && head->is_frameless;
  return TRUE;
}

static CapsymUnwindRulesKind
read_rules (CapsymCfi *self, guint64 file_offset, gboolean is_return, CapsymUnwindRules *head,
            GByteArray *rules)
{
  guint64 vaddr;

  if (self->elf == NULL)
    return CAPSYM_RULES_NO_FILE;
  if (!capsym_elf_offset_to_vaddr (self->elf, file_offset - is_return, &vaddr))
    return CAPSYM_RULES_NONE;

  /* Checked before the call frame information: on AArch64 a trampoline's skips the interrupted
   * function, and the byte before these two may belong to another function. */
  if (is_return && is_trampoline (self, file_offset, TRUE))
    return CAPSYM_RULES_TRAMPOLINE;
  if (is_return && capsym_entries_is_coroutine_root (self->entries, file_offset))
    return CAPSYM_RULES_COROUTINE;
  if (capsym_entries_is_outermost (self->entries, vaddr, is_return))
    return CAPSYM_RULES_OUTERMOST;

  const CapsymUnwindRulesKind kind = read_described_rules (self, vaddr, is_return, head, rules);
  if (kind != CAPSYM_RULES_NONE)
    return kind;
  if (!is_return && is_stub (self, vaddr))
    return CAPSYM_RULES_STUB;
  if (!is_return && is_trampoline (self, file_offset, FALSE))
    return CAPSYM_RULES_TRAMPOLINE;
  return infer_rules (self, file_offset, is_return, head) ? CAPSYM_RULES_INFERRED
                                                          : CAPSYM_RULES_NONE;
}

static const CapsymUnwindRules *
make_rules (CapsymCfi *self, guint64 file_offset, gboolean is_return)
{
  GByteArray *bytes = g_byte_array_set_size (g_byte_array_new (), sizeof (CapsymUnwindRules));
  CapsymUnwindRules head;

  memset (&head, 0, sizeof head);
  head.kind = read_rules (self, file_offset, is_return, &head, bytes);
  head.follows_call
      = is_return && self->elf != NULL && capsym_code_follows_call (&self->code, file_offset);
  memcpy (bytes->data, &head, sizeof head);

  g_autoptr (GBytes) wanted = g_byte_array_free_to_bytes (bytes);
  GBytes *rules = g_hash_table_lookup (self->distinct, wanted);
  if (rules == NULL)
    g_hash_table_add (self->distinct, rules = g_steal_pointer (&wanted));
  return g_bytes_get_data (rules, NULL);
}

const CapsymUnwindRules *
capsym_cfi_find (CapsymCfi *self, guint64 file_offset, gboolean is_return)
{
  const guint64 key = file_offset * N_QUERIES + (is_return ? QUERY_RETURN : QUERY_EXACT);
  const CapsymUnwindRules *rules = g_hash_table_lookup (self->by_offset, &key);

  if (rules == NULL)
    {
      rules = make_rules (self, file_offset, is_return);
      g_hash_table_insert (self->by_offset, g_memdup2 (&key, sizeof key), (gpointer)rules);
    }
  return rules;
}

gboolean
capsym_cfi_is_start_code (CapsymCfi *self, guint64 file_offset)
{
  const guint64 key = file_offset * N_QUERIES + QUERY_START_CODE;
  gpointer answer;

  if (!g_hash_table_lookup_extended (self->by_offset, &key, NULL, &answer))
    {
      answer = GINT_TO_POINTER (self->elf != NULL
                                && capsym_entries_is_start_code (self->entries, file_offset));
      g_hash_table_insert (self->by_offset, g_memdup2 (&key, sizeof key), answer);
    }
  return answer != NULL;
}

CapsymFunctions *
capsym_cfi_get_functions (CapsymCfi *self)
{
  if (self->functions == NULL && self->elf != NULL && self->machine->elf_machine == EM_X86_64)
    self->functions = capsym_functions_new (self->elf, &self->code, self->entries);
  return self->functions;
}

guint
capsym_cfi_get_n_cached (const CapsymCfi *self)
{
  return g_hash_table_size (self->by_offset);
}
