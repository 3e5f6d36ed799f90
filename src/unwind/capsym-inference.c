/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-inference-private.h"

#include <elf.h>

#define MAX_INSTRUCTIONS 2000
#define MAX_TARGETS 128
#define MAX_WAITING_PATHS 32

/* No real stack frame is larger, and sums of such offsets cannot overflow. */
#define MAX_FRAME_SIZE (1 << 28)

/* The state at one instruction of one way through the code. */
typedef struct
{
  guint64 file_offset;
  CapsymStackLocation sp;
  CapsymStackLocation fp;
  CapsymStackLocation sp_at_call; /* at the last call */
  CapsymStackLocation fp_store;   /* where this path saved the frame pointer */
  CapsymStackLocation fp_load;    /* where it loaded one that was saved before the path began */
} Path;

typedef enum
{
  PATH_GOES_ON,
  PATH_FAILED,
  PATH_SOLVED
} Outcome;

typedef struct
{
  Path waiting[MAX_WAITING_PATHS];
  guint n_waiting;
  guint64 targets[MAX_TARGETS]; /* of the jumps and branches that were taken */
  guint n_targets;
} Search;

static const CapsymStackLocation unknown = { CAPSYM_BASE_UNKNOWN };

static CapsymStackLocation
add (CapsymStackLocation location, gint64 distance)
{
  location.offset += distance;
  return ABS (location.offset) < MAX_FRAME_SIZE ? location : unknown;
}

static gboolean
is_same (CapsymStackLocation a, CapsymStackLocation b)
{
  return a.base != CAPSYM_BASE_UNKNOWN && a.base == b.base && a.offset == b.offset;
}

static CapsymStackLocation
get_x86_register (const Path *path, guint number)
{
  if (number == CAPSYM_X86_SP)
    return path->sp;
  return number == CAPSYM_X86_BP ? path->fp : unknown;
}

static void
set_x86_register (Path *path, guint number, CapsymStackLocation value)
{
  if (number == CAPSYM_X86_SP)
    path->sp = value;
  else if (number == CAPSYM_X86_BP)
    path->fp = value;
}

static void
load_x86_register (Path *path, guint number, CapsymStackLocation from)
{
  if (number == CAPSYM_X86_BP && !is_same (from, path->fp_store))
    path->fp_load = from;
  set_x86_register (path, number, unknown);
}

static void
pop_x86_register (Path *path, guint number)
{
  load_x86_register (path, number, path->sp);
  path->sp = add (path->sp, 8);
}

/* Applies the instructions with which compilers change rsp and rbp. */
static void
apply_x86_to_stack (Path *path, const CapsymX86Instruction *in)
{
  const CapsymStackLocation memory = add (get_x86_register (path, in->base), in->displacement);
  const guint extension = in->reg & 7;

  switch (in->opcode)
    {
    case 0x50 ... 0x57: /* push */
      path->sp = add (path->sp, -8);
      if (in->reg == CAPSYM_X86_BP && path->fp_store.base == CAPSYM_BASE_UNKNOWN)
        path->fp_store = path->sp;
      break;
    case 0x68:
    case 0x6a:
    case 0x9c:
      path->sp = add (path->sp, -8);
      break;
    case 0xff:
      path->sp = add (path->sp, extension == 6 ? -8 : 0);
      break;
    case 0x58 ... 0x5f: /* pop */
      pop_x86_register (path, in->reg);
      break;
    case 0x8f:
    case 0x9d:
      pop_x86_register (path, in->rm);
      break;
    case 0xc9: /* leave */
      path->sp = path->fp;
      pop_x86_register (path, CAPSYM_X86_BP);
      break;
    case 0x81: /* arithmetic with a constant */
    case 0x83:
      if (extension == 0 || extension == 5)
        set_x86_register (path, in->rm,
                          add (get_x86_register (path, in->rm),
                               extension == 0 ? in->immediate : -(gint64)in->immediate));
      else if (extension != 7)
        set_x86_register (path, in->rm, unknown);
      break;
    case 0x89: /* mov from a register */
      if (in->reg == CAPSYM_X86_BP && in->base == CAPSYM_X86_SP
          && is_same (path->fp, (CapsymStackLocation){ CAPSYM_BASE_FP }))
        path->fp_store = memory;
      set_x86_register (path, in->rm, get_x86_register (path, in->reg));
      break;
    case 0x8b: /* mov to a register */
      if (in->rm != CAPSYM_X86_NO_REGISTER)
        set_x86_register (path, in->reg, get_x86_register (path, in->rm));
      else
        load_x86_register (path, in->reg, memory);
      break;
    case 0x8d: /* lea */
      set_x86_register (path, in->reg, memory);
      break;
    case 0x87: /* xchg, add, and, sub */
    case 0x01:
    case 0x21:
    case 0x29:
      set_x86_register (path, in->rm, unknown);
      if (in->opcode == 0x87)
        set_x86_register (path, in->reg, unknown);
      break;
    case 0x03:
    case 0x23:
    case 0x2b:
      set_x86_register (path, in->reg, unknown);
      break;
    case 0xc8: /* enter */
      path->sp = path->fp = unknown;
      break;
    default:
      break;
    }
}

void
capsym_infer_x86_effect (const CapsymX86Instruction *instruction, CapsymStackLocation *sp,
                         CapsymStackLocation *fp)
{
  Path path = { 0, { CAPSYM_BASE_SP }, { CAPSYM_BASE_FP } };

  apply_x86_to_stack (&path, instruction);
  *sp = path.sp;
  *fp = path.fp;
}

static Outcome
follow_x86 (const CapsymMachine *machine, Path *path, const CapsymInstruction *instruction,
            CapsymUnwindRules *rules)
{
  apply_x86_to_stack (path, &instruction->x86);
  if (instruction->flow == CAPSYM_FLOW_CALL)
    path->sp_at_call = path->sp;
  if (instruction->flow != CAPSYM_FLOW_RETURN)
    return PATH_GOES_ON;

  /* A function that calls has moved the stack pointer. So a return from the level of the last call
   * means that the callee never returns, and that the path ran on into the next function. */
  if (path->sp.base == CAPSYM_BASE_UNKNOWN || path->sp.offset < 0
      || (path->sp.base == path->sp_at_call.base && path->sp.offset <= path->sp_at_call.offset))
    return PATH_FAILED;

  rules->return_register = machine->pc;
  rules->cfa_register = path->sp.base == CAPSYM_BASE_SP ? machine->sp : machine->fp;
  rules->cfa_offset = (gint32)path->sp.offset + 8;
  capsym_rules_add_saved (rules, machine->pc, -8);
  if (path->fp_load.base == path->sp.base && path->fp_load.offset < path->sp.offset)
    capsym_rules_add_saved (rules, machine->fp, (gint32)path->fp_load.offset - rules->cfa_offset);
  rules->is_frameless = !is_same (path->fp_load, add (path->sp, -8));
  return PATH_SOLVED;
}

/* Finds out only whether the link register still holds the return address. It does if the code
 * returns through it or saves it, before any call or load replaces it. */
static Outcome
follow_aarch64 (const CapsymMachine *machine, Path *path, const CapsymInstruction *instruction,
                CapsymUnwindRules *rules)
{
  const guint32 word = instruction->aarch64;
  const gboolean is_pair = (word & 0xfe000000) == 0xa8000000;
  const gboolean is_single = (word & 0xfe000000) == 0xf8000000;
  const gboolean is_load = (word & 1 << 22) != 0;
  const gboolean moves_link
      = ((is_pair || is_single) && (word & 31) == 30) || (is_pair && (word >> 10 & 31) == 30);

  if (instruction->flow == CAPSYM_FLOW_CALL || (moves_link && is_load))
    return PATH_FAILED;

  /* An addition to sp, or a load or store that writes its address back to sp. */
  if ((word & 0xbf00001f) == 0x9100001f || (word & 0xbfe0001f) == 0x8b20001f
      || (word & 0x3a8003e0) == 0x288003e0 || (word & 0x3b2007e0) == 0x380007e0)
    path->sp = unknown;
  if (instruction->flow != CAPSYM_FLOW_RETURN && !moves_link)
    return PATH_GOES_ON;

  rules->return_register = machine->link;
  rules->cfa_register
      = path->sp.base == CAPSYM_BASE_SP && !moves_link ? machine->sp : CAPSYM_MAX_REGISTERS;
  rules->is_frameless = TRUE;
  return PATH_SOLVED;
}

/* Leaves the other side of a branch or jump for later, unless a path has led there before. */
static void
postpone (Search *search, Path path, guint64 target)
{
  for (guint i = 0; i < search->n_targets; i++)
    if (search->targets[i] == target)
      return;
  if (search->n_targets == MAX_TARGETS || search->n_waiting == MAX_WAITING_PATHS)
    return;

  path.file_offset = search->targets[search->n_targets++] = target;
  search->waiting[search->n_waiting++] = path;
}

gboolean
capsym_infer_rules (CapsymCode *code, guint64 file_offset, gboolean is_return,
                    CapsymUnwindRules *rules)
{
  const CapsymMachine *machine = code->machine;
  const gboolean is_x86 = machine->elf_machine == EM_X86_64;
  Path path = { file_offset,
                { CAPSYM_BASE_SP },
                { CAPSYM_BASE_FP },
                { is_return ? CAPSYM_BASE_SP : CAPSYM_BASE_UNKNOWN } };
  Search search;

  /* On 32-bit x86 a callee may pop its arguments, so the effect of a call is unknown. */
  if (!is_x86 && (machine->link == 0 || is_return))
    return FALSE;

  search.n_waiting = search.n_targets = 0;
  for (guint i = 0; i < MAX_INSTRUCTIONS; i++)
    {
      CapsymInstruction instruction;
      Outcome outcome = PATH_FAILED;

      if (capsym_code_decode (code, path.file_offset, &instruction))
        outcome = (is_x86 ? follow_x86 : follow_aarch64) (machine, &path, &instruction, rules);
      if (outcome == PATH_SOLVED)
        return TRUE;

      const CapsymFlow flow = outcome == PATH_FAILED ? CAPSYM_FLOW_END : instruction.flow;
      if (flow == CAPSYM_FLOW_BRANCH || flow == CAPSYM_FLOW_JUMP)
        postpone (&search, path, instruction.target);
      if (flow != CAPSYM_FLOW_JUMP && flow != CAPSYM_FLOW_END)
        path.file_offset = instruction.next;
      else if (search.n_waiting > 0)
        path = search.waiting[--search.n_waiting];
      else
        break;
    }
  return FALSE;
}
