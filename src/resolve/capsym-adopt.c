#include "resolve/capsym-adopt-private.h"

#include "resolve/capsym-demangle-private.h"

typedef struct
{
  const CapsymUnits *units;
  CapsymNames *older;
  const CapsymUnit *unit;
  gboolean older_file_is_surer;
  const char *adopted_from; /* the older module's source, once one of its names is taken */
  gboolean has_adopted_lines;
  guint n_demangle_timeouts;
} Adoption;

/* A stock table has one name for an address, however many things were there in turn. */
static gboolean
had_other_code (const CapsymPidSites *pid, guint index)
{
  const CapsymSite *site = &pid->sites[index];

  for (guint other = MAX (index, 2) - 2; other < MIN (index + 3, pid->n_sites); other++)
    if (pid->sites[other].address == site->address
        && pid->sites[other].region->unit != site->region->unit)
      return TRUE;
  return FALSE;
}

static gboolean
find_older (const Adoption *adoption, const CapsymKeyed *key, CapsymHit *hit)
{
  const CapsymPidSites *pid = &g_array_index (adoption->units->pids, CapsymPidSites, key->value);
  const CapsymSite *site = &pid->sites[key->extra];

  if (capsym_names_get_detail (adoption->older) != NULL ? site->region->previous == NULL
                                                        : had_other_code (pid, key->extra))
    return FALSE;
  capsym_names_lookup (adoption->older, pid->pid, site->region->span.from,
                       capsym_site_get_address (site), hit);
  return TRUE;
}

static gboolean
is_same_symbol (Adoption *adoption, const CapsymFunction *older, const CapsymFunction *newer)
{
  g_autofree char *demangled_older = capsym_demangle (older->name, &adoption->n_demangle_timeouts);
  g_autofree char *demangled_newer = capsym_demangle (newer->name, &adoption->n_demangle_timeouts);
  return g_str_equal (demangled_older, demangled_newer);
}

static gboolean
is_better (Adoption *adoption, const CapsymFunction *older, const CapsymFunction *newer)
{
  if (older->is_named != newer->is_named)
    return older->is_named;

  /* An older placeholder may have had the file, and so the function's start and address. */
  if (!older->is_named)
    return adoption->unit->previous != NULL && adoption->unit->module->verified == NULL;

  /* Two programs may share a build id and differ in names; the file that was held had the truth. */
  return adoption->older_file_is_surer && older->vaddr == newer->vaddr
         && !is_same_symbol (adoption, older, newer);
}

static void
adopt_place (Adoption *adoption, CapsymPlace *place, const CapsymHit *hit)
{
  CapsymModule *module = adoption->unit->module;

  if (is_better (adoption, hit->function, place->function))
    {
      CapsymFunction function = *hit->function;
      const guint64 into = hit->offset - function.offset;

      /* The two modules may count offsets from different places. */
      if (function.is_named || function.size > 0)
        function.offset = place->start - into;
      if (adoption->unit->previous == NULL)
        function.vaddr = place->function->vaddr + (place->start - place->function->offset) - into;
      place->function = capsym_module_copy_function (module, &function);
      if (function.is_named)
        adoption->adopted_from = function.module->names_from;
    }
  if (place->line == NULL && hit->line != NULL && hit->function->vaddr == place->function->vaddr)
    {
      place->line = capsym_module_copy_line (module, hit->line);
      adoption->has_adopted_lines = TRUE;
    }
}

/* Stores only what the places use, in their order, so that bundling again changes nothing. */
static void
drop_unused (CapsymModule *module)
{
  g_autoptr (GPtrArray) functions = g_steal_pointer (&module->functions);
  g_autoptr (GPtrArray) lines = g_steal_pointer (&module->lines);
  const CapsymFunction *before = NULL, *after = NULL;

  g_hash_table_remove_all (module->function_set);
  g_hash_table_remove_all (module->line_set);
  module->functions = g_ptr_array_new_with_free_func (g_free);
  module->lines = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < module->places->len; i++)
    {
      CapsymPlace *place = &g_array_index (module->places, CapsymPlace, i);
      if (place->function != before)
        after = capsym_module_copy_function (module, place->function);
      before = place->function;
      place->function = after;
      place->line = capsym_module_copy_line (module, place->line);
    }
}

static void
adopt_description (const Adoption *adoption)
{
  CapsymModule *module = adoption->unit->module;
  const CapsymModule *previous = adoption->unit->previous;

  if (previous != NULL && module->verified == NULL
      && (previous->verified != NULL || previous->names_from != NULL))
    {
      module->build_id = capsym_module_intern (module, previous->build_id);
      module->architecture = capsym_module_intern (module, previous->architecture);
      module->verified = capsym_module_intern (module, previous->verified);
      module->lines_problem = capsym_module_intern (module, previous->lines_problem);
      capsym_module_set_problem (module, previous->problem, previous->problem_detail);
    }
  else if (adoption->older_file_is_surer)
    module->verified = CAPSYM_VERIFIED_HELD;

  if (previous != NULL && module->debug_file == NULL
      && (adoption->adopted_from != NULL || adoption->has_adopted_lines))
    module->debug_file = capsym_module_intern (module, previous->debug_file);
  if (adoption->adopted_from != NULL && (module->names_from == NULL || previous != NULL))
    module->names_from = capsym_module_intern (module, adoption->adopted_from);
  else if (module->names_from == NULL && previous != NULL)
    module->names_from = capsym_module_intern (module, previous->names_from);
}

static void
adopt_unit (const CapsymUnits *units, CapsymNames *older, const CapsymUnit *unit)
{
  const gboolean was_held
      = unit->previous != NULL && g_strcmp0 (unit->previous->verified, CAPSYM_VERIFIED_HELD) == 0;
  Adoption adoption
      = { units, older, unit,
          was_held && g_strcmp0 (unit->module->verified, CAPSYM_VERIFIED_SYSROOT) != 0 };
  CapsymPlace *place = (CapsymPlace *)unit->module->places->data;

  for (guint i = 0; i < unit->n_sites; i++)
    {
      const gboolean is_first_at_offset = i == 0 || unit->sites[i].key != place->start;
      CapsymHit hit;

      /* A detail says the same of an offset in every pid; a stock table may name it in only one. */
      place += i > 0 && is_first_at_offset;
      if ((unit->previous != NULL ? is_first_at_offset : !place->function->is_named)
          && find_older (&adoption, &unit->sites[i], &hit))
        adopt_place (&adoption, place, &hit);
    }
  adopt_description (&adoption);
  drop_unused (unit->module);
}

void
capsym_adopt_older_names (CapsymUnits *units, CapsymNames *older)
{
  for (guint i = 0; i < units->units->len; i++)
    {
      const CapsymUnit *unit = units->units->pdata[i];
      if (unit->region->type != CAPSYM_REGION_SKIPPED_KERNEL)
        adopt_unit (units, older, unit);
    }
}
