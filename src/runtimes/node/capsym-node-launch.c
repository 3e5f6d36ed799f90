/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "runtimes/node/capsym-node-launch-private.h"

#include "base/capsym-text-private.h"

#include <stdlib.h>

/* Older versions refuse to start with these options. */
#define MIN_MAJOR_VERSION 13

gboolean
capsym_node_options_have (const char *options, const char *option)
{
  g_autofree char *pattern = g_strdup_printf ("(^|[\\s\"])--?(no-?)?%s", option);
  g_autofree char *dashed = g_strdelimit (g_str_to_ascii (options, "C"), "_", '-');

  return g_regex_match_simple (pattern, dashed, 0, 0);
}

/* Whether @path, which may be NULL, is Node.js itself, and no version manager's stand-in. */
static gboolean
is_node (const char *path)
{
  return path != NULL
         && g_regex_match_simple ("^node(js)?-?[0-9]*$", capsym_path_get_name (path), G_REGEX_RAW,
                                  0);
}

/* Node.js comes with its headers, but for a distribution's own, which is recent enough. */
static gboolean
is_too_old (const char *node)
{
  g_autofree char *version = capsym_launch_read_beside (node, "../include/node/node_version.h",
                                                        "#define NODE_MAJOR_VERSION ");
  return version != NULL && strtol (version, NULL, 10) < MIN_MAJOR_VERSION;
}

static void
insert_arguments (CapsymLaunch *launch)
{
  g_auto (GStrv) options = g_strsplit (CAPSYM_NODE_ARGUMENTS, " ", -1);
  g_autoptr (GStrvBuilder) argv = g_strv_builder_new ();

  g_strv_builder_add (argv, launch->argv[0]);
  g_strv_builder_addv (argv, (const char **)options);
  g_strv_builder_addv (argv, (const char **)launch->argv + 1);
  g_strfreev (launch->argv);
  launch->argv = g_strv_builder_end (argv);
}

/* A folder that has gone, or that a container lacks, does no harm in PATH. */
static void
put_wrapper_in_path (CapsymLaunch *launch, const char *node)
{
  char *folder = g_dir_make_tmp ("capsym-XXXXXX", NULL);
  if (folder == NULL)
    return;

  char *wrapper = g_build_filename (folder, "node", NULL);
  g_autofree char *quoted = g_shell_quote (node);
  g_autofree char *script
      = g_strdup_printf ("#!/bin/sh\nexec %s " CAPSYM_NODE_ARGUMENTS " \"$@\"\n", quoted);

  g_ptr_array_add (launch->temporary_paths, folder);
  g_ptr_array_add (launch->temporary_paths, wrapper);
  if (g_file_set_contents_full (wrapper, script, -1, G_FILE_SET_CONTENTS_NONE, 0700, NULL))
    capsym_launch_prepend (launch, "PATH", folder, ":");
}

void
capsym_node_prepare_launch (CapsymLaunch *launch)
{
  const char *own_options = g_environ_getenv (launch->environment, "NODE_OPTIONS");
  g_autofree char *command = capsym_launch_find_program (launch, launch->argv[0]);
  g_autofree char *in_path = capsym_launch_find_program (launch, "node");

  /* V8 aborts if it cannot write its perf map. */
  if (access ("/tmp", W_OK) != 0 || (is_node (command) && is_too_old (command))
      || (own_options != NULL
          && capsym_node_options_have (own_options, "(perf-|interpreted-frames|jitless)")))
    return;

  /* These options make V8 open a log in the working folder. Where it cannot, it logs to standard
   * output instead. */
  if (access (launch->folder, W_OK) == 0 && !is_too_old (in_path))
    capsym_launch_prepend (launch, "NODE_OPTIONS", CAPSYM_NODE_OPTIONS, " ");
  else if (is_node (command))
    insert_arguments (launch);
  else if (is_node (in_path) && !is_too_old (in_path))
    put_wrapper_in_path (launch, in_path);
}
