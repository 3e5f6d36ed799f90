/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-module-info-private.h"

#include "base/capsym-clause-private.h"
#include "base/capsym-text-private.h"
#include "capsym-enums.h"

struct _CapsymModuleInfo
{
  GObject parent_instance;

  char *path;
  char *verified;
  char *names_from;
  char *build_id;
  char *debug_file;
  char *lines_problem;
  char *reason;
  const char *remedy;
  CapsymModuleKind kind;
  CapsymProblem problem;
  CapsymVerification verification;
  guint64 n_frames;
  guint64 n_named_frames;
};

G_DEFINE_FINAL_TYPE (CapsymModuleInfo, capsym_module_info, G_TYPE_OBJECT)

static void
capsym_module_info_init (CapsymModuleInfo *self)
{
}

static void
capsym_module_info_finalize (GObject *object)
{
  CapsymModuleInfo *self = CAPSYM_MODULE_INFO (object);

  g_free (self->path);
  g_free (self->verified);
  g_free (self->names_from);
  g_free (self->build_id);
  g_free (self->debug_file);
  g_free (self->lines_problem);
  g_free (self->reason);
  G_OBJECT_CLASS (capsym_module_info_parent_class)->finalize (object);
}

static void
capsym_module_info_class_init (CapsymModuleInfoClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = capsym_module_info_finalize;
}

/* The keywords that a capture stores are the nicks of the values. */
static CapsymVerification
parse_verification (const char *keyword)
{
  g_autoptr (GEnumClass) values = g_type_class_ref (CAPSYM_TYPE_VERIFICATION);
  const GEnumValue *value = keyword != NULL ? g_enum_get_value_by_nick (values, keyword) : NULL;

  return value != NULL ? value->value : CAPSYM_VERIFICATION_NONE;
}

CapsymModuleInfo *
capsym_module_info_new (const CapsymModuleCount *count)
{
  CapsymModuleInfo *self = g_object_new (CAPSYM_TYPE_MODULE_INFO, NULL);
  const CapsymModule *module = count->module;

  self->path = capsym_text_dup_printable (module->path);
  if (module->verified != NULL)
    self->verified = capsym_text_dup_printable (capsym_keyword_describe (module->verified));
  if (module->names_from != NULL)
    self->names_from = capsym_text_dup_printable (module->names_from);
  if (module->build_id != NULL)
    self->build_id = capsym_text_dup_printable (module->build_id);
  if (module->debug_file != NULL)
    self->debug_file = capsym_text_dup_printable (module->debug_file);
  if (module->lines_problem != NULL)
    {
      g_autofree char *translated = capsym_clause_dup_translated (module->lines_problem);
      self->lines_problem = capsym_text_dup_printable (translated);
    }
  self->reason = capsym_module_count_dup_reason (count);
  self->remedy = capsym_module_count_get_remedy (count);
  self->kind = module->kind;
  self->verification = parse_verification (module->verified);
  if (self->reason != NULL)
    self->problem = module->problem != CAPSYM_PROBLEM_NONE ? module->problem : CAPSYM_PROBLEM_OTHER;
  self->n_frames = count->n_frames;
  self->n_named_frames = count->n_named_frames;
  return self;
}

const char *
capsym_module_info_get_path (CapsymModuleInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_MODULE_INFO (self), NULL);
  return self->path;
}

guint64
capsym_module_info_get_n_frames (CapsymModuleInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_MODULE_INFO (self), 0);
  return self->n_frames;
}

guint64
capsym_module_info_get_n_named_frames (CapsymModuleInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_MODULE_INFO (self), 0);
  return self->n_named_frames;
}

const char *
capsym_module_info_get_verified (CapsymModuleInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_MODULE_INFO (self), NULL);
  return self->verified;
}

const char *
capsym_module_info_get_names_from (CapsymModuleInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_MODULE_INFO (self), NULL);
  return self->names_from;
}

const char *
capsym_module_info_get_reason (CapsymModuleInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_MODULE_INFO (self), NULL);
  return self->reason;
}

const char *
capsym_module_info_get_remedy (CapsymModuleInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_MODULE_INFO (self), NULL);
  return self->remedy;
}

const char *
capsym_module_info_get_build_id (CapsymModuleInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_MODULE_INFO (self), NULL);
  return self->build_id;
}

const char *
capsym_module_info_get_debug_file (CapsymModuleInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_MODULE_INFO (self), NULL);
  return self->debug_file;
}

const char *
capsym_module_info_get_lines_problem (CapsymModuleInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_MODULE_INFO (self), NULL);
  return self->lines_problem;
}

CapsymModuleKind
capsym_module_info_get_kind (CapsymModuleInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_MODULE_INFO (self), CAPSYM_MODULE_UNKNOWN);
  return self->kind;
}

CapsymProblem
capsym_module_info_get_problem (CapsymModuleInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_MODULE_INFO (self), CAPSYM_PROBLEM_NONE);
  return self->problem;
}

CapsymVerification
capsym_module_info_get_verification (CapsymModuleInfo *self)
{
  g_return_val_if_fail (CAPSYM_IS_MODULE_INFO (self), CAPSYM_VERIFICATION_NONE);
  return self->verification;
}
