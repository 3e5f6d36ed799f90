#pragma once

#include "base/capsym-private.h"
#include "record/capsym-spawn.h"

struct _CapsymSpawn
{
  GObject parent_instance;

  char **argv;
  char **environment;
  char *folder;
  GArray *fds;
};
