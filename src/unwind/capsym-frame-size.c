/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-frame-size-private.h"

#include "unwind/capsym-inference-private.h"

/* Enough for an interpreter's loop, several times over. */
#define MAX_STEPS 400000

/* A size that grows this often at one instruction grows in a loop. */
#define MAX_GROWTHS 3

#define MAX_FRAME_SIZE (1 << 28)
#define MAX_ALIGNMENT 4096

/* Where gcc and clang keep the end of a large stack frame while they touch each of its pages. */
#define PROBE_REGISTER 11

typedef enum
{
  STAGE_NO_FRAME,
  STAGE_PUSHED, /* between `push %rbp` and `mov %rsp, %rbp` */
  STAGE_FRAMED
} Stage;

/* What is known when an instruction begins. */
typedef struct
{
  Stage stage;
  CapsymFrameSize size;
  gboolean has_probe_end;
  gint64 probe_end; /* the size that PROBE_REGISTER stands for */
} State;

typedef struct
{
  guint64 file_offset;
  State state;
  guint n_growths;
} Visit;

typedef struct
{
  CapsymCode *code;
  CapsymRange function;
  CapsymRange part;
  guint64 wanted;
  gboolean is_return;
  guint n_steps;
  GHashTable *visits; /* a set of Visit, by file offset */
  GPtrArray *waiting; /* those whose state has changed */
  State at_wanted;
  State at_computed_jumps;
  State at_shallowest_call;
  State at_varying_calls; /* those at which there is more than one size */
} Search;

static const CapsymFrameSize any_size = { 0, CAPSYM_FRAME_SIZE_UNBOUNDED };

/* Makes @state cover @other too, and returns whether that changed it. Paths with and without a
 * frame pointer meet only after a call that never returns, so one with it prevails. */
static gboolean
merge (State *state, const State *other)
{
  const State before = *state;

  if (other->stage != state->stage)
    {
      if (other->stage > state->stage)
        *state = *other;
      return other->stage > before.stage;
    }
  state->size.least = MIN (state->size.least, other->size.least);
  state->size.most = MAX (state->size.most, other->size.most);
  state->has_probe_end &= other->has_probe_end && other->probe_end == state->probe_end;
  return state->size.least != before.size.least || state->size.most != before.size.most
         || state->has_probe_end != before.has_probe_end;
}

/* NULL if that has changed nothing. */
static Visit *
note_visit (Search *self, guint64 file_offset, const State *state)
{
  Visit *visit = g_hash_table_lookup (self->visits, &file_offset);

  if (visit == NULL)
    g_hash_table_add (self->visits,
                      visit = g_memdup2 (&(Visit){ file_offset, *state }, sizeof *visit));
  else if (!merge (&visit->state, state))
    return NULL;
  else if (++visit->n_growths > MAX_GROWTHS)
    visit->state.size.most = CAPSYM_FRAME_SIZE_UNBOUNDED;
  return visit;
}

static void
reach (Search *self, guint64 file_offset, const State *state)
{
  Visit *visit = note_visit (self, file_offset, state);

  if (visit != NULL)
    g_ptr_array_add (self->waiting, visit);
}

static CapsymFrameSize
grow (CapsymFrameSize size, gint64 least, gint64 most)
{
  least += size.least;
  most += size.most;
  if (size.most == CAPSYM_FRAME_SIZE_UNBOUNDED || most < 0 || most > MAX_FRAME_SIZE)
    most = CAPSYM_FRAME_SIZE_UNBOUNDED;
  return (CapsymFrameSize){ CLAMP (least, 0, MAX_FRAME_SIZE), most };
}

static gboolean
is_with_constant (const CapsymX86Instruction *in, guint extension, guint number)
{
  return (in->opcode == 0x81 || in->opcode == 0x83) && (in->reg & 7) == extension
         && in->rm == number;
}

static void
track_probe_end (State *state, const CapsymX86Instruction *in)
{
  const gboolean is_lea
      = in->opcode == 0x8d && in->base == CAPSYM_X86_SP && in->reg == PROBE_REGISTER;

  if (is_lea || (in->opcode == 0x89 && in->reg == CAPSYM_X86_SP && in->rm == PROBE_REGISTER))
    {
      state->has_probe_end = state->size.least == state->size.most;
      state->probe_end = (gint64)state->size.least - in->displacement;
    }
  else if (is_with_constant (in, 5, PROBE_REGISTER)) /* sub */
    state->probe_end += in->immediate;
  else if (in->reg == PROBE_REGISTER || in->rm == PROBE_REGISTER || in->flow == CAPSYM_FLOW_CALL)
    state->has_probe_end = FALSE;
}

static void
apply (State *state, const CapsymX86Instruction *in)
{
  CapsymStackLocation sp, fp;

  capsym_infer_x86_effect (in, &sp, &fp);
  if (in->opcode == 0x55 && in->reg == CAPSYM_X86_BP && state->stage != STAGE_FRAMED)
    *state = (State){ STAGE_PUSHED };
  else if (state->stage == STAGE_PUSHED && fp.base == CAPSYM_BASE_SP && fp.offset == 0)
    *state = (State){ STAGE_FRAMED };
  else if (fp.base != CAPSYM_BASE_FP || fp.offset != 0)
    *state = (State){ STAGE_NO_FRAME };
  else if (state->stage != STAGE_FRAMED)
    state->stage = sp.base == CAPSYM_BASE_SP && sp.offset == 0 ? state->stage : STAGE_NO_FRAME;
  else if (sp.base == CAPSYM_BASE_SP)
    state->size = grow (state->size, -sp.offset, -sp.offset);
  else if (sp.base == CAPSYM_BASE_FP)
    state->size = grow ((CapsymFrameSize){ 0 }, -sp.offset, -sp.offset);
  else if (is_with_constant (in, 4, CAPSYM_X86_SP) && in->immediate <= -8
           && in->immediate >= -MAX_ALIGNMENT) /* and */
    state->size = grow (state->size, 0, -in->immediate - 8);
  else if (in->opcode == 0x29) /* sub */
    state->size.most = CAPSYM_FRAME_SIZE_UNBOUNDED;
  else
    state->size = any_size;
  track_probe_end (state, in);
}

/* Takes the end of a probing loop, `cmp %r11, %rsp; jne`, as the last time through it. */
static gboolean
leave_probing_loop (Search *self, const CapsymInstruction *compare, State state)
{
  const CapsymX86Instruction *in = &compare->x86;
  CapsymInstruction branch;

  if (!state.has_probe_end || in->opcode != 0x39 || in->rm != CAPSYM_X86_SP
      || in->reg != PROBE_REGISTER || !capsym_code_decode (self->code, compare->next, &branch)
      || branch.x86.opcode != 0x75 || branch.target >= compare->next)
    return FALSE;

  state.size = grow ((CapsymFrameSize){ 0 }, state.probe_end, state.probe_end);
  if (capsym_range_contains ((CapsymRange){ branch.target, branch.next }, self->wanted))
    merge (&self->at_wanted, &state);
  state.has_probe_end = FALSE;
  note_visit (self, compare->next, &state);
  reach (self, branch.next, &state);
  return TRUE;
}

static void
step (Search *self, guint64 file_offset, State state)
{
  CapsymInstruction in;

  if (!self->is_return && file_offset == self->wanted)
    merge (&self->at_wanted, &state);
  if (!capsym_code_decode (self->code, file_offset, &in) || leave_probing_loop (self, &in, state))
    return;

  apply (&state, &in.x86);
  if (in.flow == CAPSYM_FLOW_CALL && self->is_return && in.next == self->wanted)
    merge (&self->at_wanted, &state);
  if (in.flow == CAPSYM_FLOW_CALL && state.stage == STAGE_FRAMED
      && (self->at_shallowest_call.stage != STAGE_FRAMED
          || state.size.least < self->at_shallowest_call.size.least))
    self->at_shallowest_call = state;
  if (in.flow == CAPSYM_FLOW_CALL && state.size.least != state.size.most)
    merge (&self->at_varying_calls, &state);
  if (in.flow == CAPSYM_FLOW_END && in.x86.opcode == 0xff)
    merge (&self->at_computed_jumps, &state);

  /* Without a stack frame, a jump out of the function is a tail call. */
  if ((in.flow == CAPSYM_FLOW_BRANCH || in.flow == CAPSYM_FLOW_JUMP)
      && (state.stage == STAGE_FRAMED || capsym_range_contains (self->function, in.target)
          || capsym_range_contains (self->part, in.target)))
    reach (self, in.target, &state);
  if ((in.flow == CAPSYM_FLOW_NEXT || in.flow == CAPSYM_FLOW_BRANCH || in.flow == CAPSYM_FLOW_CALL)
      && in.next != self->function.end && in.next != self->part.end)
    reach (self, in.next, &state);
}

static void
follow_paths (Search *self)
{
  while (self->waiting->len > 0 && ++self->n_steps < MAX_STEPS)
    {
      const Visit *visit = g_ptr_array_steal_index_fast (self->waiting, self->waiting->len - 1);
      step (self, visit->file_offset, visit->state);
    }
}

/* No instruction leads to the cases of a jump table, or to where an exception lands. Cases begin as
 * the computed jumps end, and exceptions land as at a call, but without its pushed arguments. */
static State
get_state_of_hidden_paths (const Search *self)
{
  State state = self->at_computed_jumps;

  merge (&state, &self->at_shallowest_call);
  merge (&state, &self->at_varying_calls);
  state.has_probe_end = FALSE;
  return state;
}

static void
follow_hidden_paths (Search *self)
{
  g_autoptr (GArray) starts = g_array_new (FALSE, FALSE, sizeof (guint64));
  State state = { STAGE_NO_FRAME };
  CapsymInstruction in;

  for (guint64 at = self->function.start; at < self->function.end && ++self->n_steps < MAX_STEPS
                                          && capsym_code_decode (self->code, at, &in);
       at = in.next)
    if (!g_hash_table_contains (self->visits, &at) && !capsym_code_is_padding (self->code, &in))
      {
        const State found = get_state_of_hidden_paths (self);

        g_array_append_val (starts, at);
        reach (self, at, &found);
        follow_paths (self);
      }

  /* One case may change the size for the next time through the table. */
  for (State found = get_state_of_hidden_paths (self);
       self->n_steps < MAX_STEPS && merge (&state, &found);
       found = get_state_of_hidden_paths (self))
    {
      for (guint i = 0; i < starts->len; i++)
        reach (self, g_array_index (starts, guint64, i), &state);
      follow_paths (self);
    }
}

gboolean
capsym_frame_size_measure (CapsymCode *code, CapsymRange function, CapsymRange part,
                           guint64 file_offset, gboolean is_return, CapsymFrameSize *size)
{
  g_autoptr (GHashTable) visits = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  g_autoptr (GPtrArray) waiting = g_ptr_array_new ();
  Search search = { code, function, part, file_offset, is_return, 0, visits, waiting };

  reach (&search, function.start, &(State){ STAGE_NO_FRAME });
  follow_paths (&search);
  follow_hidden_paths (&search);
  *size = search.at_wanted.size;
  return search.n_steps < MAX_STEPS && search.at_wanted.stage == STAGE_FRAMED;
}
