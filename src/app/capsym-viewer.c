#include "app/capsym-viewer-private.h"

#include "app/capsym-flame-page-private.h"
#include "app/capsym-functions-page-private.h"
#include "app/capsym-symbols-page-private.h"

struct _CapsymViewer
{
  AdwBin parent_instance;

  GtkWidget *banner;
  GtkLabel *banner_label;
  AdwViewStack *stack;
  CapsymFlamePage *flame_page;
  CapsymFunctionsPage *functions_page;
  CapsymSymbolsPage *symbols_page;

  char *warnings; /* those that hold for every event, or NULL */
};

G_DEFINE_FINAL_TYPE (CapsymViewer, capsym_viewer, ADW_TYPE_BIN)

static gboolean
capsym_viewer_grab_focus (GtkWidget *widget)
{
  GtkWidget *page = adw_view_stack_get_visible_child (CAPSYM_VIEWER (widget)->stack);
  return gtk_widget_grab_focus (page) || gtk_widget_child_focus (page, GTK_DIR_TAB_FORWARD);
}

void
capsym_viewer_show_page (CapsymViewer *self, const char *name)
{
  adw_view_stack_set_visible_child_name (self->stack, name);
  gtk_widget_grab_focus (GTK_WIDGET (self));
}

void
capsym_viewer_search (CapsymViewer *self)
{
  if (adw_view_stack_get_visible_child (self->stack) == GTK_WIDGET (self->flame_page))
    capsym_flame_page_search (self->flame_page);
  else
    {
      capsym_viewer_show_page (self, "functions");
      capsym_functions_page_search (self->functions_page);
    }
}

static void
on_banner_response (CapsymViewer *self)
{
  gtk_widget_hide (self->banner);
}

static void
capsym_viewer_finalize (GObject *object)
{
  g_free (CAPSYM_VIEWER (object)->warnings);
  G_OBJECT_CLASS (capsym_viewer_parent_class)->finalize (object);
}

static void
capsym_viewer_class_init (CapsymViewerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = capsym_viewer_finalize;
  widget_class->grab_focus = capsym_viewer_grab_focus;
  g_type_ensure (CAPSYM_TYPE_FLAME_PAGE);
  g_type_ensure (CAPSYM_TYPE_FUNCTIONS_PAGE);
  g_type_ensure (CAPSYM_TYPE_SYMBOLS_PAGE);
  gtk_widget_class_set_template_from_resource (widget_class, CAPSYM_RESOURCE ("capsym-viewer.ui"));
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, banner);
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, banner_label);
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, stack);
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, flame_page);
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, functions_page);
  gtk_widget_class_bind_template_child (widget_class, CapsymViewer, symbols_page);
  gtk_widget_class_bind_template_callback (widget_class, on_banner_response);
}

static void
capsym_viewer_init (CapsymViewer *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

/* A new recording may have said it already. */
static void
append_warning (GString *text, const char *warning)
{
  if (warning != NULL && strstr (text->str, warning) == NULL)
    g_string_append_printf (text, "%s%s", text->len > 0 ? "\n" : "", warning);
}

static void
fill_banner (CapsymViewer *self, CapsymProfile *profile)
{
  g_autofree char *cut = capsym_profile_dup_cut_warning (profile);
  g_autofree char *waits = capsym_profile_dup_wait_warning (profile);
  g_autoptr (GString) text = g_string_new (self->warnings);

  append_warning (text, cut);
  append_warning (text, waits);
  gtk_label_set_text (self->banner_label, text->str);
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->banner_label), text->str);
  gtk_widget_set_visible (self->banner, text->len > 0);
}

GtkWidget *
capsym_viewer_new (CapsymDocument *document, const char *warnings)
{
  CapsymViewer *self = g_object_new (CAPSYM_TYPE_VIEWER, NULL);

  capsym_flame_page_set_document (self->flame_page, document);
  capsym_functions_page_set_document (self->functions_page, document);
  capsym_symbols_page_set_document (self->symbols_page, document);
  self->warnings = g_strdup (warnings);
  fill_banner (self, document->profile);
  return GTK_WIDGET (self);
}

GtkWidget *
capsym_viewer_new_like (CapsymViewer *other, CapsymDocument *document)
{
  const char *warnings = gtk_widget_get_visible (other->banner) ? other->warnings : NULL;
  GtkWidget *self = capsym_viewer_new (document, warnings);

  adw_view_stack_set_visible_child_name (CAPSYM_VIEWER (self)->stack,
                                         adw_view_stack_get_visible_child_name (other->stack));
  return self;
}
