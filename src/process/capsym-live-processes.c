#include "process/capsym-live-processes-private.h"

/* What is still visible of a map. */
typedef struct
{
  guint64 start;
  guint64 end;
  CapsymMap *map; /* a GRcBox */
} Piece;

/* A fork shares it until either side changes it. */
struct _CapsymLiveSpace
{
  GTree *pieces;
  guint n_owners;
};

struct _CapsymLiveProcesses
{
  GHashTable *spaces;
};

static CapsymMap *
copy_map (const CapsymMap *map)
{
  const gsize path_size = strlen (map->path) + 1,
              id_size = map->build_id != NULL ? strlen (map->build_id) + 1 : 0;
  CapsymMap *copy = g_rc_box_alloc (sizeof *copy + path_size + id_size);
  char *strings = (char *)(copy + 1);

  *copy = *map;
  copy->path = memcpy (strings, map->path, path_size);
  if (map->build_id != NULL)
    copy->build_id = memcpy (strings + path_size, map->build_id, id_size);
  return copy;
}

static void
free_piece (gpointer data)
{
  g_rc_box_release (((Piece *)data)->map);
  g_free (data);
}

/* Pieces do not overlap, so their ends order them. */
static int
compare_pieces (gconstpointer a, gconstpointer b, gpointer user_data)
{
  return CAPSYM_COMPARE (((const Piece *)a)->end, ((const Piece *)b)->end);
}

static void
insert_piece (CapsymLiveSpace *space, guint64 start, guint64 end, CapsymMap *map)
{
  Piece *piece = g_new (Piece, 1);
  *piece = (Piece){ start, end, g_rc_box_acquire (map) };
  g_tree_insert (space->pieces, piece, piece);
}

/* The first piece that ends after @address. */
static Piece *
find_next_piece (const CapsymLiveSpace *space, guint64 address)
{
  GTreeNode *node = g_tree_upper_bound (space->pieces, &(Piece){ .end = address });
  return node != NULL ? g_tree_node_key (node) : NULL;
}

static gboolean
copy_piece (gpointer key, gpointer value, gpointer space)
{
  const Piece *piece = key;
  insert_piece (space, piece->start, piece->end, piece->map);
  return FALSE;
}

static CapsymLiveSpace *
get_own_space (CapsymLiveProcesses *self, gint32 pid)
{
  CapsymLiveSpace *shared = g_hash_table_lookup (self->spaces, GINT_TO_POINTER (pid));
  if (shared != NULL && shared->n_owners == 1)
    return shared;

  CapsymLiveSpace *space = g_new (CapsymLiveSpace, 1);
  *space = (CapsymLiveSpace){ g_tree_new_full (compare_pieces, NULL, free_piece, NULL), 1 };
  if (shared != NULL)
    g_tree_foreach (shared->pieces, copy_piece, space);
  g_hash_table_insert (self->spaces, GINT_TO_POINTER (pid), space);
  return space;
}

void
capsym_live_space_unref (CapsymLiveSpace *self)
{
  if (self == NULL || --self->n_owners > 0)
    return;
  g_tree_unref (self->pieces);
  g_free (self);
}

const CapsymMap *
capsym_live_space_find (const CapsymLiveSpace *self, guint64 address)
{
  const Piece *piece = self != NULL ? find_next_piece (self, address) : NULL;
  return piece != NULL && piece->start <= address ? piece->map : NULL;
}

CapsymLiveProcesses *
capsym_live_processes_new (void)
{
  CapsymLiveProcesses *self = g_new0 (CapsymLiveProcesses, 1);
  self->spaces = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify)capsym_live_space_unref);
  return self;
}

void
capsym_live_processes_free (CapsymLiveProcesses *self)
{
  g_hash_table_unref (self->spaces);
  g_free (self);
}

void
capsym_live_processes_add (CapsymLiveProcesses *self, const CapsymMap *map)
{
  if (map->start >= map->end)
    return;

  CapsymLiveSpace *space = get_own_space (self, map->pid);
  Piece *old;
  while ((old = find_next_piece (space, map->start)) != NULL && old->start < map->end)
    {
      if (old->start < map->start)
        insert_piece (space, old->start, map->start, old->map);
      if (old->end > map->end)
        old->start = map->end;
      else
        g_tree_remove (space->pieces, old);
    }

  CapsymMap *copy = copy_map (map);
  insert_piece (space, map->start, map->end, copy);
  g_rc_box_release (copy);
}

void
capsym_live_processes_fork (CapsymLiveProcesses *self, gint32 parent_pid, gint32 child_pid)
{
  CapsymLiveSpace *space = g_hash_table_lookup (self->spaces, GINT_TO_POINTER (parent_pid));

  if (space == NULL)
    {
      g_hash_table_remove (self->spaces, GINT_TO_POINTER (child_pid));
      return;
    }
  space->n_owners++;
  g_hash_table_insert (self->spaces, GINT_TO_POINTER (child_pid), space);
}

CapsymLiveSpace *
capsym_live_processes_steal (CapsymLiveProcesses *self, gint32 pid)
{
  gpointer space = NULL;
  g_hash_table_steal_extended (self->spaces, GINT_TO_POINTER (pid), NULL, &space);
  return space;
}

const CapsymLiveSpace *
capsym_live_processes_get (const CapsymLiveProcesses *self, gint32 pid)
{
  return g_hash_table_lookup (self->spaces, GINT_TO_POINTER (pid));
}
