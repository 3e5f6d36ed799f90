/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-call-frames-private.h"

#include "base/capsym-sort-private.h"
#include "files/capsym-file-message-private.h"
#include "resolve/elf/capsym-eh-frame-private.h"
#include "unwind/capsym-call-frames-tasks-private.h"

#include <dwarf.h>

/* The rules of the addresses from `start` up to `end`. */
typedef struct
{
  guint64 start;
  guint64 end;
  GBytes *rules; /* a CapsymUnwindRules */
} Row;

struct _CapsymCallFrames
{
  const CapsymElf *elf;
  const CapsymMachine *machine;
  CapsymWorker *worker;
  guint32 number;
  gboolean uses_debug_frame;
  gboolean was_opened;
  guint generation; /* of the worker that it was opened in */
  guint n_failures;

  /* Most calls in a function share one row, so keeping rows saves most questions to the worker. */
  GTree *rows;
  GHashTable *distinct; /* a set of the GBytes that the rows borrow */
};

static int
compare_rows (gconstpointer a, gconstpointer b, gpointer unused)
{
  return capsym_compare_keys (a, b);
}

CapsymCallFrames *
capsym_call_frames_new (const CapsymElf *elf, const CapsymMachine *machine, CapsymWorker *worker)
{
  static gint n_made;
  const CapsymCallFrames self = { elf,
                                  machine,
                                  worker,
                                  g_atomic_int_add (&n_made, 1),
                                  TRUE,
                                  .rows = g_tree_new_full (compare_rows, NULL, g_free, NULL),
                                  g_hash_table_new_full (g_bytes_hash, g_bytes_equal,
                                                         (GDestroyNotify)g_bytes_unref, NULL) };

  return g_memdup2 (&self, sizeof self);
}

void
capsym_call_frames_ignore_debug_frame (CapsymCallFrames *self)
{
  self->uses_debug_frame = FALSE;
}

static gboolean
is_open (const CapsymCallFrames *self)
{
  return self->was_opened && self->generation == capsym_worker_get_generation (self->worker);
}

static CapsymCall
new_call (const CapsymCallFrames *self, const CapsymTask *task, guint64 vaddr)
{
  return (CapsymCall){ task,
                       { g_variant_ref_sink (g_variant_new ("(ut)", self->number, vaddr)) },
                       CAPSYM_MAX_CALL_FRAME_SECONDS * CAPSYM_NS_PER_SECOND };
}

static gboolean
open_in_worker (CapsymCallFrames *self, GError **error)
{
  g_auto (CapsymCall) call = { &capsym_call_frames_open_task,
                               .limit_ns = CAPSYM_MAX_CALL_FRAME_SECONDS * CAPSYM_NS_PER_SECOND };

  call.request.value = g_variant_ref_sink (g_variant_new (
      "(u*ub)", self->number, capsym_message_add_file (&call.request, self->elf->file),
      self->machine->n_registers, self->uses_debug_frame));

  g_autoptr (GVariant) reply = capsym_worker_call (self->worker, &call, error);

  self->was_opened = reply != NULL;
  self->generation = capsym_worker_get_generation (self->worker);
  return self->was_opened;
}

/* A crash may be another file's doing, or a signal's, so it gets a second try. */
static GVariant *
ask (CapsymCallFrames *self, const CapsymTask *task, guint64 vaddr)
{
  GVariant *reply = NULL;

  while (reply == NULL && self->n_failures < 2)
    {
      g_auto (CapsymCall) call = new_call (self, task, vaddr);
      g_autoptr (GError) error = NULL;

      if (is_open (self) || open_in_worker (self, &error))
        reply = capsym_worker_call (self->worker, &call, &error);
      if (reply == NULL)
        self->n_failures += error->code == G_IO_ERROR_BROKEN_PIPE ? 1 : 2;
    }
  return reply;
}

void
capsym_call_frames_free (CapsymCallFrames *self)
{
  g_auto (CapsymCall) call = new_call (self, &capsym_call_frames_close_task, 0);
  g_autoptr (GVariant) reply
      = is_open (self) ? capsym_worker_call (self->worker, &call, NULL) : NULL;

  g_tree_unref (self->rows);
  g_hash_table_unref (self->distinct);
  g_free (self);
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

static gboolean
is_usable (const CapsymMachine *machine, const CapsymCallFrameRow *row, gsize size)
{
  if (size < sizeof *row || row->return_register >= machine->n_registers)
    return FALSE;

  gsize n_ops = row->n_cfa_ops;

  for (guint i = 0; i < CAPSYM_MAX_REGISTERS; i++)
    n_ops += row->n_ops[i];
  return row->n_cfa_ops > 0 && size == sizeof *row + n_ops * sizeof (Dwarf_Op)
         && (row->kind == CAPSYM_RULES_CALL || row->kind == CAPSYM_RULES_SIGNAL
             || row->kind == CAPSYM_RULES_OUTERMOST);
}

static GBytes *
make_rules (CapsymCallFrames *self, const CapsymCallFrameRow *row, gsize size)
{
  GByteArray *bytes = g_byte_array_new ();
  CapsymUnwindRules head;

  memset (&head, 0, sizeof head);
  head.return_register = row->return_register;
  head.n_cfa_ops = row->n_cfa_ops;
  memcpy (head.n_ops, row->n_ops, sizeof head.n_ops);

  const gboolean is_simple
      = row->kind != CAPSYM_RULES_OUTERMOST && simplify (self->machine, &head, row->ops);

  head.kind = row->kind;
  g_byte_array_append (bytes, (const guint8 *)&head, sizeof head);
  g_byte_array_append (bytes, (const guint8 *)row->ops, is_simple ? 0 : size - sizeof *row);

  g_autoptr (GBytes) wanted = g_byte_array_free_to_bytes (bytes);
  GBytes *rules = g_hash_table_lookup (self->distinct, wanted);

  if (rules == NULL)
    g_hash_table_add (self->distinct, rules = g_steal_pointer (&wanted));
  return rules;
}

static int
search_row (gconstpointer key, gconstpointer data)
{
  const Row *row = key;
  const guint64 vaddr = *(const guint64 *)data;

  return vaddr < row->start ? -1 : vaddr >= row->end;
}

static GBytes *
find_rules (CapsymCallFrames *self, guint64 vaddr)
{
  const Row *known = g_tree_search (self->rows, search_row, &vaddr);

  if (known != NULL)
    return known->rules;

  g_autoptr (GVariant) reply = ask (self, &capsym_call_frames_find_task, vaddr);
  const gsize size = reply != NULL ? g_variant_get_size (reply) : 0;

  /* A copy, for its alignment. */
  g_autofree CapsymCallFrameRow *found
      = size > 0 ? g_memdup2 (g_variant_get_data (reply), size) : NULL;

  if (found == NULL || !is_usable (self->machine, found, size))
    return NULL;

  Row *row
      = g_memdup2 (&(Row){ found->start, found->end, make_rules (self, found, size) }, sizeof *row);

  g_tree_replace (self->rows, row, row);
  return row->rules;
}

CapsymUnwindRulesKind
capsym_call_frames_find (CapsymCallFrames *self, guint64 vaddr, CapsymUnwindRules *head,
                         GByteArray *rules)
{
  GBytes *bytes = find_rules (self, vaddr);
  gsize size;

  if (bytes == NULL)
    return CAPSYM_RULES_NONE;

  const CapsymUnwindRules *found = g_bytes_get_data (bytes, &size);

  memcpy (head, found, sizeof *head);
  g_byte_array_append (rules, (const guint8 *)found->ops, size - sizeof *found);
  return found->kind;
}

GArray *
capsym_call_frames_read_extents (CapsymCallFrames *self)
{
  g_autoptr (GVariant) reply = ask (self, &capsym_call_frames_extents_task, 0);
  gsize count = 0;
  gconstpointer extents
      = reply != NULL ? g_variant_get_fixed_array (reply, &count, sizeof (CapsymExtent)) : NULL;

  return g_array_append_vals (g_array_new (FALSE, FALSE, sizeof (CapsymExtent)), extents, count);
}
