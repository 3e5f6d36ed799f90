/* A flame graph that is complete as a picture. flame-graph.js adds zoom and search. */
#include "export/capsym-export-events-private.h"

#include "base/capsym-text-private.h"
#include "export/flame-graph-script.h"
#include "profile/capsym-entry-private.h"
#include "profile/capsym-tree-private.h"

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

/* Frames with less than this part of the whole are left out: about a twentieth of a pixel. */
#define FINEST_PART 20000

#define STYLE                                                                                      \
  "text{font:12px 'DejaVu Sans Mono',Menlo,Consolas,monospace;fill:#1c1c1c}"                       \
  "#heading{font:bold 16px sans-serif}#reset{fill:#1a5fb4}#reset,#frames svg{cursor:pointer}"      \
  "#frames rect{stroke:#fff;stroke-width:.5}#frames svg:hover>rect{stroke:#000;stroke-width:2}"    \
  ".warning{fill:#a51d2d}"                                                                         \
  ".outer{opacity:.55}.match rect{fill:#e07bff}input{width:100%;box-sizing:border-box}"

typedef struct
{
  const char *keyword;
  const char *label;
  guint8 from[3]; /* each name gets a colour between these two */
  guint8 to[3];
} Palette;

static const Palette palettes[] = {
  [CAPSYM_KIND_UNKNOWN] = { "unknown", N_ ("unknown code"), { 190, 182, 172 }, { 190, 182, 172 } },
  [CAPSYM_KIND_USER] = { "user", N_ ("user"), { 246, 130, 84 }, { 252, 208, 96 } },
  [CAPSYM_KIND_JIT] = { "jit", N_ ("JIT"), { 104, 196, 120 }, { 176, 226, 132 } },
  [CAPSYM_KIND_KERNEL] = { "kernel", N_ ("kernel"), { 112, 168, 238 }, { 160, 212, 244 } },
  [CAPSYM_KIND_PROCESS] = { "process", N_ ("process"), { 220, 220, 226 }, { 220, 220, 226 } },
};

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

static guint
mix_colour (const Palette *palette, guint part_of_255)
{
  guint colour = 0;

  for (guint i = 0; i < 3; i++)
    colour = colour << 8
             | (palette->from[i] * (255 - part_of_255) + palette->to[i] * part_of_255) / 255;
  return colour;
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
append_frame (GString *text, const CapsymStacks *stacks, const CapsymNode *node, guint64 start,
              guint y)
{
  const CapsymProfileFunction *function
      = node->depth > 1 ? capsym_stacks_get_function (stacks, node->item) : NULL;
  const char *name = function != NULL   ? function->name
                     : node->depth == 1 ? capsym_stacks_get_task (stacks, node->item)->process_name
                                        : _ ("all");
  const Palette *palette = &palettes[function != NULL ? capsym_kind_of_module (function->module)
                                                      : CAPSYM_KIND_PROCESS];
  const double total = (double)MAX (stacks->total, 1), part = (double)node->total_weight / total;
  g_autofree char *module = capsym_text_dup_printable (
      function != NULL ? capsym_module_get_name (function->module) : "");
  g_autofree char *amount = capsym_metric_dup_amount (&stacks->metric, node->total_weight);
  g_autofree char *label = dup_label (name, part * GRAPH_WIDTH);
  char x[G_ASCII_DTOSTR_BUF_SIZE], width[G_ASCII_DTOSTR_BUF_SIZE];

  append_markup (text,
                 "<svg class=\"%s\" x=\"%s%%\" y=\"%u\" width=\"%s%%\" height=\"%d\" "
                 "data-start=\"%" G_GUINT64_FORMAT "\" data-weight=\"%" G_GUINT64_FORMAT "\">"
                 "<title>%s\n%s%s%s, %.2f%%</title>"
                 "<rect width=\"100%%\" height=\"100%%\" fill=\"#%06x\"/><text x=\"4\" "
                 "y=\"12\">%s</text></svg>\n",
                 palette->keyword,
                 g_ascii_formatd (x, sizeof x, "%.4f", 100 * (double)start / total), y,
                 g_ascii_formatd (width, sizeof width, "%.4f", 100 * part), ROW_HEIGHT - 1, start,
                 node->total_weight, name, module, function != NULL ? "\n" : "", amount, 100 * part,
                 mix_colour (palette, g_str_hash (name) * 2654435761U >> 24), label);
}

static void
append_legend (GString *text, const CapsymStacks *stacks)
{
  guint present = 0, x = 12;

  for (guint i = 0; i < stacks->functions->len; i++)
    present |= 1U << capsym_kind_of_module (capsym_stacks_get_function (stacks, i)->module);
  for (guint i = 1; i <= G_N_ELEMENTS (palettes); i++)
    if (present & 1U << i % G_N_ELEMENTS (palettes))
      {
        const Palette *palette = &palettes[i % G_N_ELEMENTS (palettes)];

        append_markup (text,
                       "<rect x=\"%u\" y=\"36\" width=\"12\" height=\"12\" fill=\"#%06x\"/><text "
                       "x=\"%u\" y=\"46\">%s</text>\n",
                       x, mix_colour (palette, 128), x + 17, _ (palette->label));
        x += 36 + (guint)(CHARACTER_WIDTH * (double)g_utf8_strlen (_ (palette->label), -1));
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
append_description (GString *text, const CapsymExport *export)
{
  g_autoptr (GPtrArray) items = capsym_export_list_description (export);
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

/* Such as "120 samples, 2.5% in cut stacks". */
static char *
dup_heading_amount (const CapsymStacks *stacks)
{
  const guint64 cut = stacks->ends.by_end[CAPSYM_STACK_END_CUT];
  g_autofree char *amount = capsym_metric_dup_amount (&stacks->metric, stacks->total);

  if (cut == 0)
    return g_steal_pointer (&amount);
  /* Translators: such as “12 samples”, and a percentage */
  return g_strdup_printf (_ ("%s, %.1f%% in cut stacks"), amount,
                          100 * (double)cut / (double)stacks->total);
}

/* Returns where the frames begin. */
static guint
append_head (GString *text, const CapsymExport *export, guint n_rows)
{
  g_autoptr (GString) description = g_string_new (NULL);
  const guint top = append_description (description, export);
  const guint height = top + n_rows * ROW_HEIGHT + FOOT_HEIGHT;
  g_autofree char *file_name
      = capsym_text_dup_printable (capsym_path_get_name (export->symbolizer->capture->path));
  g_autofree char *name = dup_label (file_name, MAX_NAME_WIDTH);
  g_autofree char *amount = dup_heading_amount (export->stacks);

  append_markup (text,
                 "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" viewBox=\"0 "
                 "0 %d %u\">\n"
                 "<style>%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
                 "<text id=\"heading\" x=\"12\" y=\"24\">%s: %s</text>\n",
                 WIDTH, height, WIDTH, height, STYLE, name, amount);
  append_legend (text, export->stacks);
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
  return top;
}

gboolean
capsym_write_svg (CapsymExport *export, GError **error)
{
  g_autoptr (GArray) tree = capsym_tree_new (export->stacks, export->stacks->total / FINEST_PART);
  g_autoptr (GString) text = g_string_new (NULL);
  guint deepest = 0;

  for (guint i = 0; i < tree->len; i++)
    deepest = MAX (deepest, capsym_tree_get (tree, i)->depth);

  /* Where the next frame of each row starts. */
  g_autofree guint64 *starts = g_new0 (guint64, deepest + 2);
  const guint top = append_head (text, export, deepest + 1);
  g_string_append_printf (
      text,
      "<svg id=\"frames\" x=\"1%%\" y=\"%u\" width=\"98%%\" data-character-width=\"" G_STRINGIFY (CHARACTER_WIDTH) "\">\n", top);
  for (guint i = 0; i < tree->len; i++)
    {
      const CapsymNode *node = capsym_tree_get (tree, i);

      append_frame (text, export->stacks, node, starts[node->depth],
                    (deepest - node->depth) * ROW_HEIGHT);
      starts[node->depth + 1] = starts[node->depth];
      capsym_weight_add (&starts[node->depth], node->total_weight);
      if (!capsym_export_file_write (export->file, text, error))
        return FALSE;
    }
  g_string_append (text, "</svg>\n<script><![CDATA[\n" FLAME_GRAPH_SCRIPT "]]></script>\n</svg>\n");
  return capsym_export_file_write (export->file, text, error);
}
