/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "export/capsym-flame-graph-private.h"

#include "base/capsym-sort-private.h"
#include "export/capsym-export-events-private.h"
#include "export/flame-graph-script.h"

#define WIDTH 1200
#define GRAPH_WIDTH (0.98 * WIDTH)
#define ROW_HEIGHT 17
#define BAR_HEIGHT 56 /* the heading, the legend and the controls */
#define FOOT_HEIGHT 28
#define CHARACTER_WIDTH 7.25

/* The description stands between the legend and the frames. Its lines fit a window of 1000 pixels.
 */
#define DESCRIPTION_COLUMNS 132
#define MAX_LINES_PER_ITEM 3
#define MAX_DESCRIPTION_ITEMS 12
#define MAX_NAME_WIDTH 420

/* The rest of 5 MB is for the description and the script. */
#define MAX_FRAMES_SIZE 4500000
#define MAX_MERGED_SIZE 400
#define MAX_TOOLTIP_CHARACTERS 4000
#define MERGED_COLOUR 0xebe8e3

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
  guint y = BAR_HEIGHT;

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

/* What becomes of a node. */
typedef struct
{
  CapsymFlameFrame frame; /* its name is NULL if it is merged */
  guint depth;
  guint64 merged_weight; /* of its children that are not drawn */
  guint64 next_start;    /* of its next child */
} Box;

typedef struct
{
  const CapsymFlameNode *nodes;
  GArray *boxes;
  GString *text;
  guint max_depth;
  guint64 widest_merged; /* 0 if only what is under CAPSYM_FLAME_FINEST_PART is */
} Graph;

static Box *
get_box (const Graph *self, guint node)
{
  return &g_array_index (self->boxes, Box, node);
}

static void
clear_box (gpointer data)
{
  Box *box = data;

  g_free (box->frame.name);
  g_free (box->frame.module);
  g_free (box->frame.amount);
}

static void
append_frame (const Graph *self, const CapsymFlameFrame *frame, guint depth, guint64 start,
              guint64 weight)
{
  const double total = (double)MAX (self->nodes[0].weight, 1), part = (double)weight / total;
  g_autofree char *label = dup_label (frame->name, part * GRAPH_WIDTH);
  g_autofree char *name = dup_label (frame->name, MAX_TOOLTIP_CHARACTERS * CHARACTER_WIDTH);
  char x[G_ASCII_DTOSTR_BUF_SIZE], width[G_ASCII_DTOSTR_BUF_SIZE];

  append_markup (self->text,
                 "<svg class=\"%s\" x=\"%s%%\" y=\"%u\" width=\"%s%%\" height=\"%d\" "
                 "data-start=\"%" G_GUINT64_FORMAT "\" data-weight=\"%" G_GUINT64_FORMAT "\">"
                 "<title>%s\n%s%s%s</title>"
                 "<rect width=\"100%%\" height=\"100%%\" fill=\"#%06x\"/><text x=\"4\" "
                 "y=\"12\">%s</text></svg>\n",
                 frame->keyword, g_ascii_formatd (x, sizeof x, "%.4f", 100 * (double)start / total),
                 depth * ROW_HEIGHT, g_ascii_formatd (width, sizeof width, "%.4f", 100 * part),
                 ROW_HEIGHT - 1, start, weight, name, frame->module != NULL ? frame->module : "",
                 frame->module != NULL ? "\n" : "", frame->amount, frame->colour, label);
}

/* Widest first, and of equal ones the outermost, so a parent comes before its children. */
static GArray *
list_by_width (const Graph *self)
{
  GArray *order = g_array_new (FALSE, FALSE, sizeof (CapsymSortItem));

  for (guint i = 0; i < self->boxes->len; i++)
    {
      get_box (self, i)->depth = i > 0 ? get_box (self, self->nodes[i].parent)->depth + 1 : 0;
      g_array_append_vals (order, &(CapsymSortItem){ get_box (self, i)->depth, i }, 1);
    }

  CapsymSortItem *items = (CapsymSortItem *)order->data;

  capsym_sort_items (items, order->len);
  for (guint i = 0; i < order->len; i++)
    items[i].key = ~self->nodes[items[i].value].weight;
  capsym_sort_items (items, order->len);
  return order;
}

static void
choose_frames (Graph *self, CapsymFlameDescribeFunc describe, gpointer user_data)
{
  g_autoptr (GArray) order = list_by_width (self);
  gsize size = 0;

  for (guint i = 0; i < order->len; i++)
    {
      const guint index = g_array_index (order, CapsymSortItem, i).value;
      const CapsymFlameNode *node = &self->nodes[index];
      Box *box = get_box (self, index), *parent = get_box (self, node->parent);

      if (size > MAX_FRAMES_SIZE)
        {
          self->widest_merged = node->weight;
          return;
        }
      box->frame = describe (node, user_data);
      box->merged_weight = node->weight - MIN (node->self_weight, node->weight);
      append_frame (self, &box->frame, box->depth, self->nodes[0].weight, node->weight);
      size += self->text->len + (box->merged_weight > 0 ? MAX_MERGED_SIZE : 0);
      g_string_truncate (self->text, 0);
      self->max_depth = MAX (self->max_depth, box->depth);
      if (index == 0 || parent->merged_weight == 0)
        continue;
      parent->merged_weight -= MIN (node->weight, parent->merged_weight);
      size -= parent->merged_weight == 0 ? MAX_MERGED_SIZE : 0;
    }
}

static void
describe_merging (Graph *self, GPtrArray *description)
{
  const double part = (double)self->widest_merged / (double)MAX (self->nodes[0].weight, 1);
  gboolean has_merged = FALSE;

  for (guint i = 0; i < self->boxes->len; i++)
    if (get_box (self, i)->merged_weight > 0)
      {
        has_merged = TRUE;
        self->max_depth = MAX (self->max_depth, get_box (self, i)->depth + 1);
      }
  if (has_merged)
    g_ptr_array_insert (description, 0,
                        g_strdup_printf (_ ("To keep this file small, frames of up to %.3f%% are "
                                            "merged into “%s”, where search does not find them."),
                                         100 * MAX (part, 1.0 / CAPSYM_FLAME_FINEST_PART),
                                         _ ("(narrow frames)")));
}

/* Returns its height. */
static guint
append_head (const Graph *self, const CapsymFlameHead *head)
{
  g_autoptr (GString) description = g_string_new (NULL);
  const guint top = append_description (description, head->description);
  const guint height = top + (self->max_depth + 1) * ROW_HEIGHT + FOOT_HEIGHT;

  append_markup (self->text,
                 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 "
                 "0 %d %u\">\n"
                 "<style>%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                 WIDTH, height, WIDTH, height, STYLE);
  g_string_append (self->text, description->str);
  g_string_append_printf (
      self->text,
      "<svg id=\"frames\" x=\"1%%\" y=\"%u\" width=\"98%%\" data-character-width=\"" G_STRINGIFY (CHARACTER_WIDTH) "\">\n", top);
  return height;
}

/* The two bars come after the frames, since the script keeps them in view above those. */
static void
append_bars (GString *text, const CapsymFlameHead *head, guint height)
{
  g_autofree char *name = dup_label (head->name, MAX_NAME_WIDTH);

  append_markup (text,
                 "</svg>\n<svg id=\"top\"><rect width=\"100%%\" height=\"%d\" fill=\"#fff\"/>"
                 "<text id=\"heading\" x=\"12\" y=\"24\">%s: %s</text>\n",
                 BAR_HEIGHT, name, head->amount);
  append_legend (text, head->legend);
  append_markup (text,
                 "<svg id=\"controls\" x=\"99%%\" overflow=\"visible\" display=\"none\">"
                 "<text id=\"reset\" y=\"50\" text-anchor=\"end\">%s</text><text id=\"found\" "
                 "x=\"-228\" y=\"24\" text-anchor=\"end\"/>"
                 "<foreignObject x=\"-220\" y=\"8\" width=\"220\" height=\"28\">"
                 "<input xmlns=\"http://www.w3.org/1999/xhtml\" id=\"search\" type=\"search\" "
                 "placeholder=\"%s\"/></foreignObject></svg></svg>\n"
                 "<svg id=\"bottom\" y=\"%u\" height=\"%d\"><rect width=\"100%%\" height=\"100%%\" "
                 "fill=\"#fff\"/>"
                 "<text id=\"status\" x=\"12\" y=\"18\"/></svg>\n",
                 _ ("Reset zoom"), _ ("Search by regular expression"), height - FOOT_HEIGHT,
                 FOOT_HEIGHT);
  g_string_append (text, "<script><![CDATA[\n" FLAME_GRAPH_SCRIPT "]]></script>\n</svg>\n");
}

/* What is merged of its children stands first among them. */
static void
append_box (const Graph *self, guint index)
{
  const CapsymFlameNode *node = &self->nodes[index];
  Box *box = get_box (self, index), *parent = get_box (self, node->parent);
  const guint64 start = index > 0 ? parent->next_start : 0;

  append_frame (self, &box->frame, box->depth, start, node->weight);
  capsym_weight_add (&parent->next_start, node->weight);
  box->next_start = start;
  capsym_weight_add (&box->next_start, box->merged_weight);
  if (box->merged_weight == 0)
    return;

  g_autofree char *share = g_strdup_printf ("%.2f%%", 100 * (double)box->merged_weight
                                                          / (double)self->nodes[0].weight);

  append_frame (
      self,
      &(CapsymFlameFrame){ (char *)_ ("(narrow frames)"), NULL, share, "merged", MERGED_COLOUR },
      box->depth + 1, start, box->merged_weight);
}

gboolean
capsym_flame_graph_write (CapsymExportFile *file, const CapsymFlameHead *head, const GArray *nodes,
                          CapsymFlameDescribeFunc describe, gpointer user_data, GError **error)
{
  g_autoptr (GArray) boxes = g_array_set_size (g_array_new (FALSE, TRUE, sizeof (Box)), nodes->len);
  g_autoptr (GString) text = g_string_new (NULL);
  Graph self = { (const CapsymFlameNode *)nodes->data, boxes, text };

  g_array_set_clear_func (boxes, clear_box);
  choose_frames (&self, describe, user_data);
  describe_merging (&self, head->description);

  const guint height = append_head (&self, head);

  for (guint i = 0; i < nodes->len; i++)
    if (get_box (&self, i)->frame.name != NULL)
      append_box (&self, i);
  append_bars (text, head, height);
  return capsym_export_file_write (file, text, error);
}

guint
capsym_colour_mix (const guint8 from[3], const guint8 to[3], guint part_of_255)
{
  guint colour = 0;

  for (guint i = 0; i < 3; i++)
    colour = colour << 8 | (from[i] * (255 - part_of_255) + to[i] * part_of_255) / 255;
  return colour;
}
