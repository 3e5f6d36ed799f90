/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "perf/live/capsym-pmu-private.h"

#include "base/capsym-io-private.h"
#include "perf/live/capsym-cpu-list-private.h"

typedef struct
{
  const char *folder;
  const char *name;
} Pmu;

static const char *const config_names[] = { "config", "config1", "config2" };

static void
clear_code (gpointer code)
{
  g_clear_pointer (&((CapsymEventCode *)code)->cpus, g_array_unref);
}

GArray *
capsym_event_codes_new (void)
{
  GArray *codes = g_array_new (FALSE, FALSE, sizeof (CapsymEventCode));
  g_array_set_clear_func (codes, clear_code);
  return codes;
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *)a, *(char *const *)b);
}

GPtrArray *
capsym_pmu_list (const char *folder, const char *file)
{
  GPtrArray *names = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);

  for (const char *name; dir != NULL && (name = g_dir_read_name (dir)) != NULL;)
    {
      g_autofree char *path = g_build_filename (folder, name, file, NULL);
      if (g_file_test (path, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_add (names, g_strdup (name));
    }
  g_ptr_array_sort (names, compare_names);
  return names;
}

static char *
read_file (const Pmu *pmu, const char *subfolder, const char *name)
{
  return strchr (name, '/') == NULL
             ? capsym_read_text ("%s/%s/%s/%s", pmu->folder, pmu->name, subfolder, name)
             : NULL;
}

static gboolean
parse_number (const char *text, guint64 *number)
{
  const gboolean is_hex = g_ascii_strncasecmp (text, "0x", 2) == 0;
  return g_ascii_string_to_unsigned (is_hex ? text + 2 : text, is_hex ? 16 : 10, 0, G_MAXUINT64,
                                     number, NULL);
}

/* The word that the name of a config, such as `config1`, stands for; or NULL. */
static guint64 *
find_config (CapsymEventCode *code, const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (config_names); i++)
    if (g_str_equal (name, config_names[i]))
      return &code->config[i];
  return NULL;
}

/* Spreads @value over the bits of a format such as `config:0-7,32-35`. FALSE if it does not fit. */
static gboolean
set_bits (CapsymEventCode *code, const char *format, guint64 value)
{
  g_auto (GStrv) parts = g_strsplit (format, ":", 2);
  guint64 *config = parts[0] != NULL && parts[1] != NULL ? find_config (code, parts[0]) : NULL;

  /* The bits are listed as processors are. */
  g_autoptr (GArray) bits = config != NULL ? capsym_cpu_list_parse (parts[1]) : NULL;

  for (guint bit = 0; bits != NULL && bit < 64; bit++)
    if (capsym_cpu_list_contains (bits, bit))
      {
        *config = (*config & ~(G_GUINT64_CONSTANT (1) << bit)) | (value & 1) << bit;
        value >>= 1;
      }
  return bits != NULL && value == 0;
}

static gboolean
set_field (const Pmu *pmu, CapsymEventCode *code, const char *name, const char *text,
           GError **error)
{
  g_autofree char *format = find_config (code, name) != NULL ? g_strconcat (name, ":0-63", NULL)
                                                             : read_file (pmu, "format", name);
  guint64 value;

  if (format == NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 _ ("The PMU %s has no event or field “%s”; see “events” and “format” in %s/%s"),
                 pmu->name, name, pmu->folder, pmu->name);
  else if (!parse_number (text, &value) || !set_bits (code, format, value))
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 _ ("“%s” is not a number that fits the field %s of the PMU %s"), text, name,
                 pmu->name);
  else
    return TRUE;
  return FALSE;
}

/* Sets a term that is a field. A named event may leave one to the user, by the value `?`: such a
 * field is in @unset until it is given. */
static gboolean
set_term (const Pmu *pmu, CapsymEventCode *code, char *term, GHashTable *unset, GError **error)
{
  char *equals = strchr (term, '=');
  const char *value = equals != NULL ? g_strstrip (equals + 1) : "1";

  if (equals != NULL)
    *equals = '\0';
  g_hash_table_remove (unset, g_strstrip (term));
  if (!g_str_equal (value, "?"))
    return set_field (pmu, code, term, value, error);
  g_hash_table_add (unset, g_strdup (term));
  return TRUE;
}

static gboolean
set_terms (const Pmu *pmu, CapsymEventCode *code, const char *text, GError **error)
{
  g_autoptr (GHashTable) unset = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_auto (GStrv) terms = g_strsplit (text, ",", 0);

  for (char **term = terms; *term != NULL; term++)
    {
      g_autofree char *named = read_file (pmu, "events", g_strstrip (*term));
      g_auto (GStrv) fields = g_strsplit (named != NULL ? named : *term, ",", 0);

      for (char **field = fields; *field != NULL; field++)
        if (!set_term (pmu, code, *field, unset, error))
          return FALSE;
    }

  g_autofree gpointer *names = g_hash_table_get_keys_as_array (unset, NULL);
  if (*names != NULL)
    g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                 _ ("The event needs a value, as in “%s/%s,%s=1/”"), pmu->name, text,
                 (const char *)*names);
  return *names == NULL;
}

gboolean
capsym_pmu_add_code (const char *folder, const char *name, const char *terms, GArray *codes,
                     GError **error)
{
  const Pmu pmu = { folder, name };
  g_autofree char *type_text = read_file (&pmu, ".", "type"), *cpus = read_file (&pmu, ".", "cpus");
  CapsymEventCode code = { 0 };
  guint64 type;

  if (type_text == NULL || !g_ascii_string_to_unsigned (type_text, 10, 0, G_MAXUINT32, &type, NULL))
    {
      g_set_error (error, G_IO_ERROR, G_IO_ERROR_INVALID_ARGUMENT,
                   _ ("This machine has no PMU “%s”; %s lists its PMUs"), name, folder);
      return FALSE;
    }
  if (!set_terms (&pmu, &code, terms, error))
    return FALSE;

  code.type = type;
  code.cpus = cpus != NULL ? capsym_cpu_list_parse (cpus) : NULL;
  g_array_append_val (codes, code);
  return TRUE;
}
