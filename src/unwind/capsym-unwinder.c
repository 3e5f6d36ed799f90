#include "unwind/capsym-unwinder-private.h"

#include "capture/capsym-stack-private.h"
#include "unwind/capsym-step-private.h"

/* On its way to the dynamic linker, a stub pushes a symbol's number and its module. */
#define MAX_PUSHED_BY_STUB 2

struct _CapsymUnwinder
{
  const CapsymMachine *machines[2]; /* for 64-bit and for 32-bit programs; either may be NULL */
  CapsymUnwindFiles files;
  GHashTable *modules; /* from a file's identity to its CapsymCfi */
  guint n_cached;
};

CapsymUnwinder *
capsym_unwinder_new (const char *architecture, const CapsymUnwindFiles *files)
{
  CapsymUnwinder *self = g_new0 (CapsymUnwinder, 1);

  self->machines[FALSE] = capsym_machine_find (architecture, FALSE);
  self->machines[TRUE] = capsym_machine_find (architecture, TRUE);
  self->files = *files;
  self->modules = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)capsym_cfi_free);
  return self;
}

void
capsym_unwinder_free (CapsymUnwinder *self)
{
  g_hash_table_unref (self->modules);
  g_free (self);
}

gboolean
capsym_unwinder_get_pc (const CapsymUnwinder *self, const CapsymUserState *state, guint64 *pc)
{
  const CapsymMachine *machine = self->machines[state->is_32_bit];
  if (machine == NULL)
    return FALSE;

  const CapsymRegisters registers
      = capsym_machine_read_registers (machine, state->perf_mask, state->registers);
  return capsym_registers_get (&registers, machine->sp, pc)
         && capsym_registers_get (&registers, machine->pc, pc);
}

static const CapsymUnwindRules *
find_rules (CapsymUnwinder *self, const CapsymMachine *machine, const CapsymMap *map, guint64 pc,
            gboolean is_return)
{
  static const CapsymUnwindRules none = { CAPSYM_RULES_NONE };
  gconstpointer identity = map != NULL ? self->files.identify (map, self->files.user_data) : NULL;
  if (identity == NULL)
    return &none;

  CapsymCfi *cfi = g_hash_table_lookup (self->modules, identity);
  if (cfi == NULL)
    {
      g_autoptr (CapsymFile) file = self->files.open (identity, self->files.user_data);
      cfi = capsym_cfi_new (file, machine);
      g_hash_table_insert (self->modules, (gpointer)identity, cfi);
    }

  /* Old kernels report the vdso's address as its offset. */
  const guint64 base = map->file_offset != 0 && *map->path == '[' ? 0 : map->file_offset;
  const guint n_before = capsym_cfi_get_n_cached (cfi);
  const CapsymUnwindRules *rules = capsym_cfi_find (cfi, pc - map->start + base, is_return);
  self->n_cached += capsym_cfi_get_n_cached (cfi) - n_before;
  return rules;
}

static guint64
get_pc (const CapsymUnwindState *walk)
{
  return walk->registers.values[walk->stack.machine->pc] & walk->stack.machine->code_mask;
}

static gboolean
step_out_of_stub (CapsymUnwindState *walk, const CapsymProcess *process)
{
  for (guint n_pushed = 0; n_pushed <= MAX_PUSHED_BY_STUB; n_pushed++)
    {
      CapsymUnwindState tried = *walk;
      if (capsym_step_out_of_stub (&tried, n_pushed)
          && capsym_process_find_current_map (process, get_pc (&tried) - 1) != NULL)
        {
          *walk = tried;
          return TRUE;
        }
    }
  return FALSE;
}

/* A stack only grows one way, so a caller below its callee is a sign of wrong rules. */
static gboolean
step_out_of_call (CapsymUnwindState *walk, const CapsymUnwindRules *rules, gboolean is_return)
{
  const guint sp_number = walk->stack.machine->sp;
  guint64 before, after;

  if (!capsym_registers_get (&walk->registers, sp_number, &before))
    return capsym_step_by_rules (walk, rules) || capsym_step_by_frame_pointer (walk);
  return capsym_step_by_rules (walk, rules)
         && capsym_registers_get (&walk->registers, sp_number, &after)
         && (after > before || !is_return);
}

static gboolean
step (CapsymUnwindState *walk, const CapsymUnwindRules *rules, gboolean is_return,
      const CapsymProcess *process)
{
  walk->missed_slot = 0;
  switch (rules->kind)
    {
    case CAPSYM_RULES_CALL:
      return step_out_of_call (walk, rules, is_return);
    case CAPSYM_RULES_SIGNAL:
      return capsym_step_by_rules (walk, rules);
    case CAPSYM_RULES_TRAMPOLINE:
      return capsym_step_out_of_trampoline (walk);
    case CAPSYM_RULES_STUB:
      return step_out_of_stub (walk, process);
    case CAPSYM_RULES_NONE:
      return capsym_step_by_frame_pointer (walk);
    default:
      return FALSE;
    }
}

guint
capsym_follow_chain (CapsymCursor chain, const CapsymProcess *process, guint64 *callers,
                     guint max_callers)
{
  const CapsymMap *map = NULL;
  guint count = 0;

  /* Without frame pointers the kernel's walk returns the program's data, which must not be kept. */
  while (chain.left > 0 && count < max_callers)
    {
      const guint64 address = capsym_cursor_u64 (&chain);
      if ((map == NULL || address <= map->start || address > map->end)
          && (map = capsym_process_find_current_map (process, address - 1)) == NULL)
        break;
      callers[count++] = address;
    }
  return count;
}

/* The kernel's frame-pointer chain reaches beyond the stack copy. Returns the part of it from the
 * return address stored at @slot on, or nothing if the chain does not pass through @slot. */
static CapsymCursor
find_rest_of_chain (CapsymUnwindState from_leaf, CapsymCursor chain, guint64 slot)
{
  while (capsym_step_by_frame_pointer (&from_leaf))
    capsym_cursor_u64 (&chain);
  if (from_leaf.missed_slot != slot)
    chain.left = 0;
  return chain;
}

static gboolean
is_interruption (const CapsymUnwindRules *rules)
{
  return rules->kind == CAPSYM_RULES_SIGNAL || rules->kind == CAPSYM_RULES_TRAMPOLINE;
}

guint
capsym_unwinder_unwind (CapsymUnwinder *self, const CapsymUserState *state,
                        const CapsymProcess *process, guint64 *callers, guint max_callers)
{
  const CapsymMachine *machine = self->machines[state->is_32_bit];
  const CapsymRegisters registers
      = capsym_machine_read_registers (machine, state->perf_mask, state->registers);
  const CapsymUnwindState from_leaf
      = { { machine, registers.values[machine->sp], state->stack }, registers };
  CapsymUnwindState walk = from_leaf;
  gboolean is_return = FALSE;
  guint count = 0;

  if (self->n_cached > CAPSYM_MAX_UNWIND_RULES
      || g_hash_table_size (self->modules) > CAPSYM_MAX_UNWIND_FILES)
    {
      g_hash_table_remove_all (self->modules);
      self->n_cached = 0;
    }

  const CapsymUnwindRules *rules
      = find_rules (self, machine, capsym_process_find_current_map (process, get_pc (&walk)),
                    get_pc (&walk), FALSE);
  while (count + 2 <= max_callers && step (&walk, rules, is_return, process))
    {
      const guint64 pc = get_pc (&walk);
      is_return = !is_interruption (rules);

      const CapsymMap *map = capsym_process_find_current_map (process, pc - is_return);
      if (map == NULL)
        return count;
      rules = find_rules (self, machine, map, pc, is_return);

      /* The marker says that the address is exact and no return address. That holds for interrupted
       * code, and for a trampoline, which no instruction called. */
      if (!is_return || is_interruption (rules))
        callers[count++] = CAPSYM_MARKER_USER;
      callers[count++] = pc;
    }
  if (walk.missed_slot == 0)
    return count;
  return count
         + capsym_follow_chain (find_rest_of_chain (from_leaf, state->chain, walk.missed_slot),
                                process, callers + count, max_callers - count);
}
