/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "cli/capsym-symbols-private.h"

#include "base/capsym-text-private.h"
#include "profile/capsym-profile-private.h"

/* Shorter words of hexadecimal letters, such as `add`, are names. */
#define MIN_BARE_ADDRESS_LENGTH 8

typedef struct
{
  CapsymListing listing;
  const gint32 *pid; /* or NULL for all */
  gboolean are_returns;
  GArray *functions; /* CapsymAddressMatch, once they are needed */
} Search;

static gboolean
parse_address (const char *word, guint64 *address)
{
  CapsymText text = { word, strlen (word) };
  return (g_ascii_isdigit (*word) || text.length >= MIN_BARE_ADDRESS_LENGTH)
         && capsym_text_next_hex (&text, address) && text.length == 0;
}

static gboolean
print_address (Search *self, const char *query, guint64 address)
{
  const guint64 target
      = capsym_address_get_target ((CapsymAddress){ address, .is_return = self->are_returns });
  g_autoptr (GArray) matches = capsym_lookup_address (self->listing.symbolizer, self->pid, target);

  for (guint i = 0; i < matches->len; i++)
    capsym_listing_print_match (&self->listing, &g_array_index (matches, CapsymAddressMatch, i),
                                query);
  return matches->len > 0;
}

/* A NULL @name is all. */
static gboolean
print_functions (Search *self, const char *name)
{
  gboolean is_found = FALSE;

  for (guint i = 0; i < self->functions->len; i++)
    {
      const CapsymAddressMatch *match = &g_array_index (self->functions, CapsymAddressMatch, i);
      if (name == NULL || capsym_name_matches (match->function->name, name))
        {
          capsym_listing_print_match (&self->listing, match, name);
          is_found = TRUE;
        }
    }
  return is_found;
}

static gboolean
list_functions (Search *self)
{
  g_autoptr (GError) error = NULL;

  if (self->functions == NULL
      && (self->functions = capsym_lookup_all (self->listing.symbolizer, self->pid, &error))
             == NULL)
    capsym_cli_fail (error);
  return self->functions != NULL;
}

static gboolean
print_query (Search *self, const char *query)
{
  guint64 address;
  const gboolean is_address = parse_address (query, &address);

  if (!is_address && !list_functions (self))
    return FALSE;
  if (is_address ? print_address (self, query, address) : print_functions (self, query))
    return TRUE;
  capsym_cli_say (is_address ? _ ("No sampled function is at %s")
                             : _ ("No sampled function is named “%s”"),
                  query);
  return FALSE;
}

static void
print_maps (Search *self)
{
  const CapsymProcessTable *processes = self->listing.symbolizer->processes;

  for (guint i = 0; i < capsym_process_table_get_count (processes); i++)
    {
      const CapsymProcess *process = capsym_process_table_get (processes, i);
      g_autoptr (GPtrArray) maps = self->pid == NULL || *self->pid == process->pid
                                       ? capsym_process_list_maps (process)
                                       : NULL;

      if (maps != NULL && maps->len > 0)
        capsym_listing_print_process (&self->listing, process, maps);
    }
}

int
capsym_cli_symbols (int argc, char **argv)
{
  gint32 pid = G_MININT32;
  gboolean maps = FALSE, json = FALSE, are_returns = FALSE, is_found = TRUE;
  const GOptionEntry entries[] = {
    { "pid", 'p', 0, G_OPTION_ARG_INT, &pid, N_ ("Look only in this process and the kernel"),
      N_ ("PID") },
    { "returns", 0, 0, G_OPTION_ARG_NONE, &are_returns,
      N_ ("Treat each ADDRESS as a return address, and look up the call before it") },
    { "maps", 0, 0, G_OPTION_ARG_NONE, &maps,
      N_ ("List each process’s mappings instead of symbols") },
    { "json", 0, 0, G_OPTION_ARG_NONE, &json, N_ ("Print JSON") },
    G_OPTION_ENTRY_NULL,
  };
  g_autoptr (GOptionContext) context = capsym_cli_new_context (
      _ ("CAPTURE [ADDRESS|NAME…]"),
      _ ("Lists the embedded symbols, or looks up hexadecimal addresses and function names.\n"
         "A name may contain the wildcards * and ?."),
      entries);

  if (!capsym_cli_parse (context, &argc, &argv, 1, G_MAXINT)
      || capsym_json_check_option (json) != EXIT_SUCCESS)
    return CAPSYM_EXIT_USAGE;
  if (maps && argc > 2)
    return capsym_cli_fail_usage (_ ("--maps takes no addresses or names"));

  g_autoptr (CapsymProfile) profile = capsym_cli_open_profile (argv[1], NULL);
  CapsymSymbolizer *symbolizer = profile != NULL ? profile->symbolizer : NULL;
  if (symbolizer == NULL)
    return EXIT_FAILURE;
  if (pid != G_MININT32
      && capsym_process_table_find (symbolizer->processes, pid, G_MAXINT64) == NULL)
    {
      capsym_cli_say (
          _ ("“%s” has no process %d; “capsym report --by process” lists its processes"), argv[1],
          pid);
      return EXIT_FAILURE;
    }

  Search search = { capsym_listing_begin (symbolizer, json, maps ? "processes" : "symbols"),
                    pid != G_MININT32 ? &pid : NULL, are_returns };
  if (maps)
    print_maps (&search);
  else if (argc == 2 && (is_found = list_functions (&search)))
    print_functions (&search, NULL);
  for (int i = 2; i < argc; i++)
    is_found &= print_query (&search, argv[i]);
  capsym_listing_end (&search.listing);
  g_clear_pointer (&search.functions, g_array_unref);
  return capsym_cli_finish_output () == EXIT_SUCCESS && is_found ? EXIT_SUCCESS : EXIT_FAILURE;
}
