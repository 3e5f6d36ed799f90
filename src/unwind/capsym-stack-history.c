/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "unwind/capsym-stack-history-private.h"

/* _start, __libc_start_main and __libc_start_call_main. */
#define MAX_ENTRY_FRAMES 3

/* More ways than this to one stack frame are not told apart. */
#define MAX_VARIANTS 32

/* A match in this many stack frames is believed even if none has the same registers. */
#define MIN_MATCHING_FRAMES 3

/* Few functions have a stack frame this large, so its exact size and place identify the function
 * whichever of its calls it is in. */
#define MIN_LARGE_FRAME_SIZE 2048

/* A stack frame with all of its callers. */
typedef struct _Node Node;
struct _Node
{
  CapsymStackFrame frame; /* with the fingerprint that it last had */
  guint64 path;           /* a hash of its address and those of its callers */

  const Node *caller;
  Node *next_variant; /* the same address in the same slot, with other callers */
};

struct _CapsymStackHistory
{
  GPtrArray *nodes;
  GHashTable *variants; /* the first Node of each address and slot */
  GPtrArray *last;      /* the nodes of the last stack, outermost first */

  CapsymStackFrame entry[MAX_ENTRY_FRAMES]; /* outermost first */
};

/* A stack frame whose slot is unknown is never joined at, so its path stands in for the slot. */
static guint64
get_position (const Node *node)
{
  return node->frame.slot != 0 ? node->frame.slot : node->path;
}

static guint
hash_node (gconstpointer data)
{
  const Node *node = data;
  return capsym_hash_mix (get_position (node), node->frame.address) >> 32;
}

static gboolean
are_variants (gconstpointer a, gconstpointer b)
{
  const Node *left = a, *right = b;
  return left->frame.address == right->frame.address && get_position (left) == get_position (right);
}

CapsymStackHistory *
capsym_stack_history_new (void)
{
  CapsymStackHistory *self = g_rc_box_new0 (CapsymStackHistory);

  self->nodes = g_ptr_array_new_with_free_func (g_free);
  self->variants = g_hash_table_new (hash_node, are_variants);
  self->last = g_ptr_array_new ();
  return self;
}

CapsymStackHistory *
capsym_stack_history_ref (CapsymStackHistory *self)
{
  return g_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  CapsymStackHistory *self = data;

  g_ptr_array_unref (self->nodes);
  g_hash_table_unref (self->variants);
  g_ptr_array_unref (self->last);
}

void
capsym_stack_history_unref (CapsymStackHistory *self)
{
  g_rc_box_release_full (self, clear);
}

static Node
make_key (const Node *caller, const CapsymStackFrame *frame)
{
  return (Node){ *frame, capsym_hash_mix (caller != NULL ? caller->path : 0, frame->address),
                 .caller = caller };
}

static Node *
find_node (const CapsymStackHistory *self, const Node *key)
{
  Node *node = g_hash_table_lookup (self->variants, key);

  while (node != NULL && node->path != key->path)
    node = node->next_variant;
  return node;
}

static Node *
add_node (CapsymStackHistory *self, const Node *key)
{
  Node *node = g_memdup2 (key, sizeof *key), *variant = node;

  node->next_variant = g_hash_table_lookup (self->variants, key);
  for (guint i = 1; variant != NULL && i < MAX_VARIANTS; i++)
    variant = variant->next_variant;
  if (variant != NULL)
    variant->next_variant = NULL;
  g_hash_table_add (self->variants, node);
  g_ptr_array_add (self->nodes, node);
  return node;
}

/* The stand-in for a large stack frame has its size as its address. FALSE if it is not large. */
static gboolean
make_large_frame (guint64 slot, guint64 caller_slot, CapsymStackFrame *frame)
{
  *frame = (CapsymStackFrame){ caller_slot - slot, slot };
  return slot != 0 && caller_slot > slot && frame->address >= MIN_LARGE_FRAME_SIZE;
}

static Node *
ensure_node (CapsymStackHistory *self, const Node *caller, const CapsymStackFrame *frame)
{
  const Node key = make_key (caller, frame);
  Node *node = find_node (self, &key);
  return node != NULL ? node : add_node (self, &key);
}

/* Makes @frame the one at @depth of the last stack. Most stacks start as the one before did. */
static void
set_last (CapsymStackHistory *self, guint depth, const CapsymStackFrame *frame)
{
  Node *node = depth < self->last->len ? self->last->pdata[depth] : NULL;

  if (node == NULL || node->frame.address != frame->address || node->frame.slot != frame->slot)
    {
      const Node *caller = depth > 0 ? self->last->pdata[depth - 1] : NULL;
      CapsymStackFrame large;

      node = ensure_node (self, caller, frame);
      if (caller != NULL && make_large_frame (frame->slot, caller->frame.slot, &large))
        ensure_node (self, caller, &large);
      g_ptr_array_set_size (self->last, (gint)depth);
      g_ptr_array_add (self->last, node);
    }
  if (frame->fingerprint != 0)
    node->frame.fingerprint = frame->fingerprint;
}

void
capsym_stack_history_add (CapsymStackHistory *self, const CapsymWalk *walk)
{
  const guint n_callers = walk->n_frames - 1;

  for (guint depth = 0; depth < n_callers; depth++)
    set_last (self, depth, &walk->frames[n_callers - depth]);
  g_ptr_array_set_size (self->last, (gint)n_callers);

  for (guint depth = 0; walk->end == CAPSYM_WALK_AT_ENTRY && n_callers >= MAX_ENTRY_FRAMES
                        && depth < MAX_ENTRY_FRAMES;
       depth++)
    self->entry[depth] = walk->frames[n_callers - depth];
}

void
capsym_stack_history_add_entry (const CapsymStackHistory *self, CapsymWalk *walk)
{
  for (guint depth = 1; depth < MAX_ENTRY_FRAMES; depth++)
    if (self->entry[depth].address == walk->frames[walk->n_frames - 1].address
        && walk->n_frames + depth <= CAPSYM_MAX_STACK_DEPTH)
      {
        while (depth > 0)
          walk->frames[walk->n_frames++] = self->entry[--depth];
        walk->n_gapless = walk->n_frames;
        walk->end = CAPSYM_WALK_AT_ENTRY;
        return;
      }
}

/* How well the earlier stacks through one node agree with a cut stack. */
typedef struct
{
  const Node *end;      /* the node of the cut stack's last frame */
  guint n_frames;       /* that match in address and slot */
  guint n_fingerprints; /* of those, the ones that also had the same registers */
  guint n_unknown;      /* and the ones for which either lacks the registers */
} Match;

/* @node is a variant of stack frame @index. FALSE if its callers are not those that @walk has. */
static gboolean
measure_match (const CapsymStackHistory *self, const CapsymWalk *walk, guint index,
               const Node *node, Match *match)
{
  *match = (Match){ node, walk->n_gapless - 1 - index };
  for (guint i = index + 1; i < walk->n_gapless; i++)
    if ((match->end = match->end->caller) == NULL
        || match->end->frame.address != walk->frames[i].address)
      return FALSE;

  while (node != NULL)
    {
      const guint32 fingerprint = walk->frames[index].fingerprint;

      match->n_frames++;
      if (fingerprint == 0 || node->frame.fingerprint == 0)
        match->n_unknown++;
      else
        match->n_fingerprints += node->frame.fingerprint == fingerprint;
      if (--index == 0)
        break;

      const Node key = make_key (node, &walk->frames[index]);
      node = find_node (self, &key);
    }
  return TRUE;
}

/* The node of the walk's last stack frame, by the earlier stacks that had stack frame @index. Where
 * those disagree about its callers, only the registers can decide. */
static const Node *
find_by_frames (const CapsymStackHistory *self, const CapsymWalk *walk, guint index)
{
  const Node key = { walk->frames[index] };
  gint rivals = -1; /* the most fingerprints in which another variant may match */
  Match best = { 0 }, match;

  for (const Node *node = g_hash_table_lookup (self->variants, &key); node != NULL;
       node = node->next_variant)
    {
      if (!measure_match (self, walk, index, node, &match))
        continue;

      const gboolean is_better = best.end == NULL || match.n_fingerprints > best.n_fingerprints;
      const Match rival = is_better ? best : match;
      if (rival.end != NULL)
        rivals = MAX (rivals, (gint)(rival.n_fingerprints + rival.n_unknown));
      if (is_better)
        best = match;
    }
  return rivals < (gint)best.n_fingerprints
                 && (best.n_frames >= MIN_MATCHING_FRAMES || best.n_fingerprints > 0)
             ? best.end
             : NULL;
}

static const Node *
find_by_large_frame (const CapsymStackHistory *self, const CapsymWalk *walk)
{
  Node key = { 0 };
  const Node *node
      = make_large_frame (walk->frames[walk->n_gapless - 1].slot, walk->missed_slot, &key.frame)
            ? g_hash_table_lookup (self->variants, &key)
            : NULL;
  return node != NULL && node->next_variant == NULL ? node : NULL;
}

gboolean
capsym_stack_history_join (const CapsymStackHistory *self, CapsymWalk *walk)
{
  guint index = walk->n_gapless - 1;

  /* The kernel's chain gives addresses without their slots. */
  while (index > 0 && walk->frames[index].slot == 0)
    index--;

  const Node *node = index > 0 ? find_by_frames (self, walk, index) : NULL;
  if (node == NULL && (node = find_by_large_frame (self, walk)) == NULL)
    return FALSE;

  walk->n_frames = walk->n_gapless;
  while ((node = node->caller) != NULL && walk->n_frames < CAPSYM_MAX_STACK_DEPTH)
    walk->frames[walk->n_frames++] = node->frame;
  walk->n_gapless = walk->n_frames;
  walk->end = node == NULL ? CAPSYM_WALK_JOINED : CAPSYM_WALK_CUT;
  return TRUE;
}

guint
capsym_stack_history_get_size (const CapsymStackHistory *self)
{
  return self->nodes->len;
}

void
capsym_stack_history_shrink (CapsymStackHistory *self)
{
  g_autoptr (GPtrArray) old_nodes = g_steal_pointer (&self->nodes);
  g_autoptr (GPtrArray) old_last = g_steal_pointer (&self->last);

  self->nodes = g_ptr_array_new_with_free_func (g_free);
  self->last = g_ptr_array_new ();
  g_hash_table_remove_all (self->variants);
  for (guint depth = 0; depth < old_last->len; depth++)
    set_last (self, depth, &((const Node *)old_last->pdata[depth])->frame);
}
