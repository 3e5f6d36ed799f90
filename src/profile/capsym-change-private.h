/* SPDX-License-Identifier: LGPL-2.1-or-later */

#pragma once

#include "profile/capsym-change.h"
#include "profile/capsym-margins-private.h"

CapsymChange *capsym_change_new (CapsymEntry *entry, const CapsymEstimate *estimate);
