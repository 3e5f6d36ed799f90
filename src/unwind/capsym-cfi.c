/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-cfi-private.h"

#include "base/capsym-interner-private.h"
#include "capture/capsym-stack-private.h"
#include "files/capsym-elf-private.h"
#include "resolve/elf/capsym-elf-plt-private.h"
#include "unwind/capsym-call-frames-private.h"
#include "unwind/capsym-entries-private.h"
#include "unwind/capsym-inference-private.h"
#include "unwind/capsym-sframe-private.h"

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
  CapsymCallFrames *frames;
  CapsymRange sframe_range;
  gboolean has_unread_sframe;
  GBytes *sframe;
  CapsymCode code;
  CapsymEntries *entries;
  CapsymFunctions *functions; /* made when first needed */
  GArray *outermost;          /* the same; CapsymExtent */
  guint n_framed_callers;     /* among the return addresses whose rules were inferred */
  guint n_frameless_callers;
  GArray *stubs;            /* CapsymRange of virtual addresses */
  CapsymInterner questions; /* a file offset and a Query */
  GPtrArray *answers;       /* by the numbers of the questions */
  CapsymInterner rule_bytes;
  GPtrArray *distinct_rules; /* by the numbers of their bytes; these never move */
  GByteArray *draft;
};

static void
list_stubs (CapsymCfi *self)
{
  const CapsymSection *section;

  for (guint i = 1; (section = capsym_elf_get_section (self->elf, i)) != NULL; i++)
    {
      const CapsymRange range
          = { section->header.sh_addr, section->header.sh_addr + section->header.sh_size };

      if (capsym_section_is_plt (section))
        g_array_append_val (self->stubs, range);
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
  self->answers = g_ptr_array_new ();
  self->distinct_rules = g_ptr_array_new_with_free_func (g_free);
  self->draft = g_byte_array_new ();
  if (machine == NULL || elf->header.e_machine != machine->elf_machine)
    return self;

  self->machine = machine;
  self->elf = g_steal_pointer (&elf);
  self->code.machine = machine;
  self->code.file = self->elf->file;
  self->frames = capsym_call_frames_new (self->elf, machine);
  self->entries = capsym_entries_new (self->elf, &self->code);
  locate_sframe (self);
  list_stubs (self);

  /* Go's `.debug_frame` omits the frame pointer, which is the only way across a switch of stacks.
   */
  if (capsym_entries_has_go (self->entries) && machine->word_size != 4)
    capsym_call_frames_ignore_debug_frame (self->frames);
  return self;
}

void
capsym_cfi_free (CapsymCfi *self)
{
  capsym_interner_clear (&self->questions);
  g_ptr_array_unref (self->answers);
  capsym_interner_clear (&self->rule_bytes);
  g_ptr_array_unref (self->distinct_rules);
  g_byte_array_unref (self->draft);
  g_array_unref (self->stubs);
  g_clear_pointer (&self->outermost, g_array_unref);
  g_bytes_unref (self->sframe);
  g_clear_pointer (&self->functions, capsym_functions_free);
  g_clear_pointer (&self->entries, capsym_entries_free);
  g_clear_pointer (&self->frames, capsym_call_frames_free);
  g_clear_pointer (&self->elf, capsym_elf_free);
  g_free (self);
}

const CapsymMachine *
capsym_cfi_get_machine (const CapsymCfi *self)
{
  return self->machine;
}

/* On AArch64, gcc keeps the CFA relative to sp even in a function that has a frame record. */
static gboolean
is_frameless (const CapsymMachine *machine, const CapsymUnwindRules *rules)
{
  return rules->n_cfa_ops == 0 && rules->cfa_register != machine->fp
         && (machine->link == 0 || capsym_rules_find_saved (rules, machine->fp) == NULL);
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
  CapsymUnwindRulesKind kind = capsym_call_frames_find (self->frames, vaddr, head, rules);

  /* Newer kernels describe their trampolines from the first byte on, not from the one before. */
  if (kind == CAPSYM_RULES_NONE && is_return)
    kind = capsym_call_frames_find (self->frames, vaddr + 1, head, rules) == CAPSYM_RULES_SIGNAL
               ? CAPSYM_RULES_SIGNAL
               : CAPSYM_RULES_NONE;
  if (kind == CAPSYM_RULES_NONE)
    {
      memset (head, 0, sizeof *head);
      g_byte_array_set_size (rules, sizeof *head);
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
  GByteArray *bytes = g_byte_array_set_size (self->draft, sizeof (CapsymUnwindRules));
  CapsymUnwindRules head;

  memset (&head, 0, sizeof head);
  head.kind = read_rules (self, file_offset, is_return, &head, bytes);
  head.follows_call
      = is_return && self->elf != NULL && capsym_code_follows_call (&self->code, file_offset);
  memcpy (bytes->data, &head, sizeof head);

  const guint number = capsym_interner_add (&self->rule_bytes, bytes->data, bytes->len);

  if (number == self->distinct_rules->len)
    g_ptr_array_add (self->distinct_rules, g_memdup2 (bytes->data, bytes->len));
  return self->distinct_rules->pdata[number];
}

static gconstpointer
get_answer (CapsymCfi *self, guint64 file_offset, Query query)
{
  const guint64 key = file_offset * N_QUERIES + query;
  const guint number = capsym_interner_add (&self->questions, &key, sizeof key);

  if (number == self->answers->len)
    g_ptr_array_add (
        self->answers,
        query != QUERY_START_CODE
            ? (gpointer)make_rules (self, file_offset, query == QUERY_RETURN)
            : GINT_TO_POINTER (self->elf != NULL
                               && capsym_entries_is_start_code (self->entries, file_offset)));
  return self->answers->pdata[number];
}

const CapsymUnwindRules *
capsym_cfi_find (CapsymCfi *self, guint64 file_offset, gboolean is_return)
{
  return get_answer (self, file_offset, is_return ? QUERY_RETURN : QUERY_EXACT);
}

static const GArray *
get_outermost (CapsymCfi *self)
{
  const CapsymExtent entry_point = capsym_entries_get_entry_point (self->entries);

  if (self->outermost == NULL)
    self->outermost
        = g_array_append_vals (capsym_call_frames_list_outermost (self->frames), &entry_point, 1);
  return self->outermost;
}

CapsymRange
capsym_cfi_find_called_code (CapsymCfi *self, guint64 file_offset)
{
  const GElf_Phdr *segment
      = self->elf != NULL ? capsym_elf_find_segment_at (self->elf, file_offset) : NULL;

  if (segment == NULL || self->sframe_range.end > self->sframe_range.start)
    return (CapsymRange){ 0 };

  const GArray *outermost = get_outermost (self);
  guint64 before = file_offset - segment->p_offset, after = segment->p_filesz - before;
  const guint64 vaddr = segment->p_vaddr + before;

  for (guint i = 0; i < outermost->len; i++)
    {
      const CapsymExtent extent = g_array_index (outermost, CapsymExtent, i);

      if (capsym_extent_contains (extent, vaddr))
        return (CapsymRange){ 0 };
      if (extent.vaddr > vaddr)
        after = MIN (after, extent.vaddr - vaddr);
      else
        before = MIN (before, vaddr - extent.vaddr - extent.size);
    }
  return (CapsymRange){ file_offset - before, capsym_address_add (file_offset, after) };
}

gboolean
capsym_cfi_is_start_code (CapsymCfi *self, guint64 file_offset)
{
  return get_answer (self, file_offset, QUERY_START_CODE) != NULL;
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
  return self->answers->len;
}
