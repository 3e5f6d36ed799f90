/* SPDX-License-Identifier: LGPL-2.1-or-later */

/* Rules from an `.sframe` section, in versions 1 to 3 of the SFrame format. */
#pragma once

#include "unwind/capsym-rules-private.h"

/* @section is loaded at @section_vaddr. Fills the zeroed @rules but for their kind, which it
 * returns; with CAPSYM_RULES_NONE they are untouched. */
CapsymUnwindRulesKind capsym_sframe_find (CapsymCursor section, guint64 section_vaddr,
                                          const CapsymMachine *machine, guint64 vaddr,
                                          CapsymUnwindRules *rules);
