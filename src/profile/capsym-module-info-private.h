/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "profile/capsym-module-info.h"
#include "profile/capsym-module-stats-private.h"

CapsymModuleInfo *capsym_module_info_new (const CapsymModuleCount *count);
