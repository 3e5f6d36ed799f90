/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "app/capsym-banner-private.h"

struct _CapsymBanner
{
  AdwBin parent_instance;

  GtkLabel *label;
  GtkFlowBox *buttons;

  CapsymScope *scope;
  char *warnings;
  CapsymRecorded recorded;
  guint dismissed_event; /* or G_MAXUINT */
};

G_DEFINE_FINAL_TYPE (CapsymBanner, capsym_banner, ADW_TYPE_BIN)

/* A new recording may have said it already. */
static void
append_warning (GString *text, const char *warning)
{
  if (warning != NULL && strstr (text->str, warning) == NULL)
    g_string_append_printf (text, "%s%s", text->len > 0 ? "\n" : "", warning);
}

static void
add_button (CapsymBanner *self, const char *label, const char *action)
{
  GtkWidget *button = gtk_button_new_with_label (label);

  gtk_actionable_set_detailed_action_name (GTK_ACTIONABLE (button), action);
  gtk_flow_box_append (self->buttons, button);
  gtk_widget_set_focusable (gtk_widget_get_parent (button), FALSE);
  gtk_widget_show (GTK_WIDGET (self->buttons));
}

static void
refill_buttons (CapsymBanner *self, gboolean has_cut_stacks)
{
  const CapsymDocument *document = self->scope->document;
  g_autoptr (GVariant) origin = capsym_capture_dup_origin (document->capture);
  const char *unwind = "auto";

  for (GtkWidget *child; (child = gtk_widget_get_first_child (GTK_WIDGET (self->buttons))) != NULL;)
    gtk_flow_box_remove (self->buttons, child);
  gtk_widget_hide (GTK_WIDGET (self->buttons));
  g_variant_lookup (origin, "unwind", "&s", &unwind);
  if (self->recorded & CAPSYM_RECORDED_FAILURE)
    add_button (self, _ ("Show the Command’s Last Output"), "win.show-output");
  if (self->recorded & CAPSYM_RECORDED_IDLE)
    add_button (self, _ ("Record Again with Waits"), "win.record-again::waits");
  if (self->recorded & CAPSYM_RECORDED_HERE && has_cut_stacks && g_str_equal (unwind, "fp"))
    add_button (self, _ ("Record Again with Automatic Unwinding"), "win.record-again::unwinding");
  if (!capsym_profile_has_symbols (document->profile)
      && capsym_capture_get_n_samples (document->capture) > 0)
    add_button (self, _ ("Bundle Symbols"), "win.bundle");
}

static void
refill (CapsymBanner *self)
{
  const CapsymScope *scope = self->scope;
  g_autofree char *cut = capsym_profile_dup_cut_warning (scope->document->profile);
  g_autofree char *waits = capsym_profile_dup_wait_warning (scope->document->profile);
  g_autoptr (GString) text = g_string_new (scope->problem);

  append_warning (text, self->warnings);
  if (scope->event != self->dismissed_event)
    {
      append_warning (text, cut);
      append_warning (text, waits);
    }
  g_object_set (self->label, "label", text->str, "tooltip-text", text->str, NULL);
  refill_buttons (self, cut != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self), text->len > 0);
}

static void
on_dismissed (CapsymBanner *self)
{
  g_clear_pointer (&self->warnings, g_free);
  self->recorded &= CAPSYM_RECORDED_HERE;
  self->dismissed_event = self->scope->event;
  gtk_widget_hide (GTK_WIDGET (self));
}

GtkWidget *
capsym_banner_new (CapsymScope *scope, const char *warnings, CapsymRecorded recorded)
{
  CapsymBanner *self = g_object_new (CAPSYM_TYPE_BANNER, NULL);

  self->scope = g_object_ref (scope);
  self->warnings = g_strdup (warnings);
  self->recorded = recorded;
  self->dismissed_event = G_MAXUINT;
  g_signal_connect_object (scope, "updated", G_CALLBACK (refill), self, G_CONNECT_SWAPPED);
  refill (self);
  return GTK_WIDGET (self);
}

static void
capsym_banner_finalize (GObject *object)
{
  g_object_unref (CAPSYM_BANNER (object)->scope);
  g_free (CAPSYM_BANNER (object)->warnings);
  G_OBJECT_CLASS (capsym_banner_parent_class)->finalize (object);
}

static void
capsym_banner_class_init (CapsymBannerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = capsym_banner_finalize;
  gtk_widget_class_set_template_from_resource (widget_class, CAPSYM_RESOURCE ("capsym-banner.ui"));
  gtk_widget_class_bind_template_child (widget_class, CapsymBanner, label);
  gtk_widget_class_bind_template_child (widget_class, CapsymBanner, buttons);
  gtk_widget_class_bind_template_callback (widget_class, on_dismissed);
}

static void
capsym_banner_init (CapsymBanner *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
