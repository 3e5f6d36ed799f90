/* What every file of the app needs. */
#pragma once

#include "config.h"

#include "capsym.h"

#include <adwaita.h>
#include <glib/gi18n.h>

#define CAPSYM_APP_STANDARD_INPUT "/dev/stdin"
#define CAPSYM_APP_ID "org.capsym.Profiler"
#define CAPSYM_RESOURCE(name) "/org/capsym/Profiler/" name

#define CAPSYM_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
