#include "export/capsym-flame-graph-private.h"

#include "export/capsym-export-events-private.h"
#include "export/flame-graph-script.h"

#define WIDTH 1200
#define GRAPH_WIDTH (0.98 * WIDTH)
#define ROW_HEIGHT 17
#define HEAD_HEIGHT 60
#define FOOT_HEIGHT 28
#define CHARACTER_WIDTH 7.25

/* The description stands between the legend and the frames. Its lines fit a window of 1000 pixels.
 */
#define DESCRIPTION_COLUMNS 132
#define MAX_LINES_PER_ITEM 3
#define MAX_DESCRIPTION_ITEMS 12
#define MAX_NAME_WIDTH 420

#define STYLE                                                                                      \
  "text{font:12px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#1c1c1c}"                       \
  "#heading{font:bold 16px sans-serif}#reset{fill:#1a5fb4}#reset,#frames svg{cursor:pointer}"      \
  "#frames rect{stroke:#fff;stroke-width:.5}#frames svg:hover>rect{stroke:#000;stroke-width:2}"    \
  ".warning{fill:#a51d2d}#frames .gone text{text-decoration:line-through}"                         \
  ".outer{opacity:.55}.match rect{fill:#e07bff}input{width:100%;box-sizing:border-box}"

static void append_markup (GString *text, const char *format, ...) G_GNUC_PRINTF (2, 3);

static void
append_markup (GString *text, const char *format, ...)
{
  va_list args;
  va_start (args, format);
  g_autofree char *markup = g_markup_vprintf_escaped (format, args);
  va_end (args);
  g_string_append (text, markup);
}

static char *
dup_label (const char *name, double pixels)
{
  const glong room = (glong)(pixels / CHARACTER_WIDTH) - 1;

  if (room < 3 || g_utf8_strlen (name, -1) <= room)
    return g_strdup (room < 3 ? "" : name);
  return g_strdup_printf ("%.*s…", (int)(g_utf8_offset_to_pointer (name, room - 1) - name), name);
}

static void
append_legend (GString *text, const CapsymLegendItem *legend)
{
  for (guint x = 12; legend->label != NULL; legend++)
    {
      append_markup (text,
                     "<rect x=\"%u\" y=\"36\" width=\"12\" height=\"12\" fill=\"#%06x\"/><text "
                     "x=\"%u\" y=\"46\">%s</text>\n",
                     x, legend->colour, x + 17, legend->label);
      x += 36 + (guint)(CHARACTER_WIDTH * (double)g_utf8_strlen (legend->label, -1));
    }
}

/* Where the line that starts at @start ends: after a space, if one is in its second half. */
static const char *
find_line_end (const char *start)
{
  const char *at = start, *after_space = NULL;

  for (guint columns = 0; *at != '\0'; at = g_utf8_next_char (at))
    {
      columns += g_unichar_iswide (g_utf8_get_char (at)) ? 2 : 1;
      if (columns > DESCRIPTION_COLUMNS)
        return after_space != NULL ? after_space : at;
      if (*at == ' ' && columns > DESCRIPTION_COLUMNS / 2)
        after_space = at + 1;
    }
  return at;
}

/* Draws @item below @y, with all of it as the tooltip. Returns the last line's baseline. */
static guint
append_item (GString *text, const char *item, guint y)
{
  const char *start = item;

  append_markup (text, "<g><title>%s</title>", item);
  for (guint i = 1; i <= MAX_LINES_PER_ITEM && *start != '\0'; i++)
    {
      const char *end = find_line_end (start);
      g_autofree char *line = g_strndup (start, end - start);

      y += ROW_HEIGHT;
      append_markup (text, "<text class=\"%s\" x=\"%d\" y=\"%u\">%s%s</text>",
                     g_str_has_prefix (item, CAPSYM_WARNING_KEY) ? "warning" : "fact",
                     i == 1 ? 12 : 26, y, line, i == MAX_LINES_PER_ITEM && *end != '\0' ? "…" : "");
      start = end;
    }
  g_string_append (text, "</g>\n");
  return y;
}

/* Returns where the frames begin. */
static guint
append_description (GString *text, const GPtrArray *items)
{
  guint y = HEAD_HEIGHT - 8;

  g_string_append (text, "<desc>");
  for (guint i = 0; i < items->len; i++)
    append_markup (text, "%s\n", (const char *)items->pdata[i]);
  g_string_append (text, "</desc>\n");

  for (guint i = 0; i < MIN (items->len, MAX_DESCRIPTION_ITEMS); i++)
    y = append_item (text, items->pdata[i], y);
  if (items->len > MAX_DESCRIPTION_ITEMS)
    y = append_item (text, _ ("More warnings are left out"), y);
  return y + 12;
}

void
capsym_flame_graph_begin (CapsymFlameGraph *self, CapsymExportFile *file,
                          const CapsymFlameHead *head)
{
  g_autoptr (GString) description = g_string_new (NULL);
  const guint top = append_description (description, head->description);
  const guint height = top + (head->max_depth + 1) * ROW_HEIGHT + FOOT_HEIGHT;
  g_autofree char *name = dup_label (head->name, MAX_NAME_WIDTH);
  GString *text = g_string_new (NULL);

  *self = (CapsymFlameGraph){ file, text, g_new0 (guint64, head->max_depth + 2), head->total,
                              head->max_depth };
  append_markup (text,
                 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 "
                 "0 %d %u\">\n"
                 "<style>%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
                 "<text id=\"heading\" x=\"12\" y=\"24\">%s: %s</text>\n",
                 WIDTH, height, WIDTH, height, STYLE, name, head->amount);
  append_legend (text, head->legend);
  g_string_append (text, description->str);
  append_markup (text,
                 "<svg id=\"controls\" x=\"99%%\" overflow=\"visible\" display=\"none\">"
                 "<text id=\"reset\" y=\"50\" text-anchor=\"end\">%s</text><text id=\"found\" "
                 "x=\"-228\" y=\"24\" text-anchor=\"end\"/>"
                 "<foreignObject x=\"-220\" y=\"8\" width=\"220\" height=\"28\">"
                 "<input xmlns=\"http://www.w3.org/1999/xhtml\" id=\"search\" type=\"search\" "
                 "placeholder=\"%s\"/></foreignObject></svg>\n"
                 "<text id=\"status\" x=\"12\" y=\"%u\"/>\n",
                 _ ("Reset zoom"), _ ("Search"), height - 10);
  g_string_append_printf (
      text,
      "<svg id=\"frames\" x=\"1%%\" y=\"%u\" width=\"98%%\" data-character-width=\"" G_STRINGIFY (CHARACTER_WIDTH) "\">\n", top);
}

gboolean
capsym_flame_graph_add (CapsymFlameGraph *self, const CapsymFlameFrame *frame, GError **error)
{
  const guint64 start = self->starts[frame->depth];
  const double total = (double)MAX (self->total, 1), part = (double)frame->weight / total;
  g_autofree char *label = dup_label (frame->name, part * GRAPH_WIDTH);
  char x[G_ASCII_DTOSTR_BUF_SIZE], width[G_ASCII_DTOSTR_BUF_SIZE];

  append_markup (self->text,
                 "<svg class=\"%s\" x=\"%s%%\" y=\"%u\" width=\"%s%%\" height=\"%d\" "
                 "data-start=\"%" G_GUINT64_FORMAT "\" data-weight=\"%" G_GUINT64_FORMAT "\">"
                 "<title>%s\n%s%s%s</title>"
                 "<rect width=\"100%%\" height=\"100%%\" fill=\"#%06x\"/><text x=\"4\" "
                 "y=\"12\">%s</text></svg>\n",
                 frame->keyword, g_ascii_formatd (x, sizeof x, "%.4f", 100 * (double)start / total),
                 (self->max_depth - frame->depth) * ROW_HEIGHT,
                 g_ascii_formatd (width, sizeof width, "%.4f", 100 * part), ROW_HEIGHT - 1, start,
                 frame->weight, frame->name, frame->module != NULL ? frame->module : "",
                 frame->module != NULL ? "\n" : "", frame->amount, frame->colour, label);
  self->starts[frame->depth + 1] = start;
  capsym_weight_add (&self->starts[frame->depth], frame->weight);
  return capsym_export_file_write (self->file, self->text, error);
}

gboolean
capsym_flame_graph_end (CapsymFlameGraph *self, GError **error)
{
  g_string_append (self->text,
                   "</svg>\n<script><![CDATA[\n" FLAME_GRAPH_SCRIPT "]]></script>\n</svg>\n");
  return capsym_export_file_write (self->file, self->text, error);
}

void
capsym_flame_graph_clear (CapsymFlameGraph *self)
{
  if (self->text != NULL)
    g_string_free (self->text, TRUE);
  g_free (self->starts);
}

guint
capsym_colour_mix (const guint8 from[3], const guint8 to[3], guint part_of_255)
{
  guint colour = 0;

  for (guint i = 0; i < 3; i++)
    colour = colour << 8 | (from[i] * (255 - part_of_255) + to[i] * part_of_255) / 255;
  return colour;
}
