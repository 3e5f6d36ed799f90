#pragma once

#include "profile/capsym-profile.h"

#include "profile/capsym-stacks-private.h"

struct _CapsymProfile
{
  GObject parent_instance;

  CapsymStackReader *reader;
  CapsymFilter *filter;
  CapsymStacks *stacks;
  GArray *tree;
  GPtrArray *entries; /* owns the rest */
  guint n_functions;  /* the first of `entries` */
  CapsymEntry *root;
  CapsymEntry **function_entries;
  CapsymEntry **task_entries;
};
