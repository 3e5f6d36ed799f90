/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "profile/capsym-margins-private.h"

#include <math.h>

/* The chance that an unchanged program has a significant row is below the sum of these: that whole
 * runs differ by more than their margin, and that any row does by more than its own. */
#define RUN_RISK 0.025
#define ROW_RISK 0.025

/* How many degrees of freedom the typical variance counts for, beside those of a row's own runs. */
#define TYPICAL_FREEDOM 8

/* A row whose variance is more than this many times the typical one is judged by its own runs. */
#define MAX_TYPICAL_RATIO 2.5

/* More changes the critical values little, and makes the series below slow. */
#define MAX_FREEDOM 60

/* One row on one side. */
typedef struct
{
  double mean;
  double sampling;   /* the variance of one run from sampling alone */
  double deviations; /* the sum of squares, once each run is brought to the side's mean total */
} Summary;

typedef struct
{
  GArray *const *runs;
  double n_runs[CAPSYM_N_SIDES];
  double freedom; /* 0 with one run a side */
  Summary totals[CAPSYM_N_SIDES];
  double sample_weights[CAPSYM_N_SIDES]; /* of a typical sample */
  double run_variance;                   /* of whole runs, relative to the square of the mean */
  double row_variance; /* of a typical row, relative too, beyond sampling and whole runs */
} Model;

/* P(|T| > t) is the incomplete beta function I(x; freedom / 2, 1 / 2), here as its power series. */
static double
get_tail (double t, double freedom, double beta)
{
  if (freedom == 0)
    return erfc (t / G_SQRT2);

  const double a = freedom / 2, x = freedom / (freedom + t * t);
  double sum = 0, term = 1;

  for (guint n = 0; term > 1e-9 * sum; n++)
    {
      sum += term;
      term *= x * (a + 0.5 + n) / (a + 1 + n);
    }
  return pow (x, a) * sqrt (1 - x) * sum / (a * beta);
}

double
capsym_critical_value (double risk, double freedom)
{
  const double used = MIN (freedom, MAX_FREEDOM);
  const double beta = used > 0 ? tgamma (used / 2) * sqrt (G_PI) / tgamma (used / 2 + 0.5) : 0;
  double low = 1, high = 1e12;

  while (high / low > 1 + 1e-5)
    {
      const double middle = sqrt (low * high);

      *(get_tail (middle, used, beta) > risk ? &low : &high) = middle;
    }
  return high;
}

static double
square (double value)
{
  return value * value;
}

/* The row G_MAXUINT is the total. */
static Summary
summarize (const Model *model, guint side, guint row)
{
  const GArray *runs = model->runs[side];
  const gboolean is_total = row == G_MAXUINT;
  Summary summary = { 0 };

  for (guint pass = 0; pass < 2; pass++)
    for (guint i = 0; i < runs->len; i++)
      {
        const CapsymRun *run = &g_array_index (runs, CapsymRun, i);
        const CapsymCost cost = is_total ? run->total
                                : row < run->costs->len
                                    ? g_array_index (run->costs, CapsymCost, row)
                                    : (CapsymCost){ 0 };

        if (pass == 0)
          {
            summary.mean += cost.weight / runs->len;
            summary.sampling
                += (model->freedom > 0 ? cost.untimed_squares : cost.squares) / runs->len;
          }
        else if (summary.mean > 0)
          summary.deviations += square (
              cost.weight
              - summary.mean * (is_total ? 1 : run->total.weight / model->totals[side].mean));
      }
  return summary;
}

static void
fit_runs (Model *model)
{
  model->freedom = model->runs[0]->len + model->runs[1]->len - 2;
  for (guint side = 0; side < CAPSYM_N_SIDES; side++)
    {
      const Summary total = model->totals[side] = summarize (model, side, G_MAXUINT);

      model->n_runs[side] = model->runs[side]->len;
      if (total.mean == 0)
        continue;
      model->sample_weights[side] = total.sampling / total.mean;
      model->run_variance += total.deviations / square (total.mean) / MAX (model->freedom, 1);
    }

  /* A side without samples is taken to have been sampled like the other. */
  for (guint side = 0; side < CAPSYM_N_SIDES; side++)
    if (model->sample_weights[side] == 0)
      model->sample_weights[side] = model->sample_weights[!side];
}

static void
fit_rows (Model *model, const Summary *summaries, guint n_rows)
{
  double excess = 0, scale = 0;

  for (gsize i = 0; i < (gsize)n_rows * CAPSYM_N_SIDES; i++)
    {
      const double freedom = model->n_runs[i % CAPSYM_N_SIDES] - 1;

      excess += summaries[i].deviations - freedom * summaries[i].sampling;
      scale += freedom * square (summaries[i].mean);
    }
  model->row_variance = excess > 0 && scale > 0 ? excess / scale : 0;
}

/* The variance of the difference from sampling. A side with few samples or none says little about
 * its own variance, so it is at least what both sides would have if nothing had changed. */
static double
get_sampling_variance (const Model *model, const Summary *sides)
{
  double seen = 0, n_samples = 0, exposure = 0, per_cost = 0;

  for (guint side = 0; side < CAPSYM_N_SIDES; side++)
    {
      const double samples_per_cost = model->n_runs[side] / model->sample_weights[side];

      seen += sides[side].sampling / model->n_runs[side];
      n_samples += sides[side].mean * samples_per_cost;
      exposure += samples_per_cost;
      per_cost += 1 / samples_per_cost;
    }
  return MAX (seen, n_samples / exposure * per_cost);
}

/* The variance of the difference if each run's cost has a relative variance of 1. */
static double
get_relative_scale (const Model *model, const Summary *sides)
{
  return square (sides[0].mean) / model->n_runs[0] + square (sides[1].mean) / model->n_runs[1];
}

/* The margin for the noise that a row does not share with the others. */
static double
get_own_margin (const Model *model, const Summary *sides, double risk)
{
  const double typical = get_sampling_variance (model, sides)
                         + model->row_variance * get_relative_scale (model, sides);
  double deviations = 0, freedom = 0;

  if (model->freedom == 0)
    return capsym_critical_value (risk, 0) * sqrt (typical);

  for (guint side = 0; side < CAPSYM_N_SIDES; side++)
    if (sides[side].mean > 0)
      {
        deviations += sides[side].deviations
                      / (sides[side].sampling + model->row_variance * square (sides[side].mean));
        freedom += model->n_runs[side] - 1;
      }

  /* A few runs say little about a variance, so the typical one is mixed in, as far as it fits. */
  const double ratio = deviations / MAX (freedom, 1);
  const double borrowed
      = TYPICAL_FREEDOM * square (MAX_TYPICAL_RATIO / MAX (ratio, MAX_TYPICAL_RATIO));
  const double factor = (borrowed + deviations) / (borrowed + freedom);

  return capsym_critical_value (risk, borrowed + freedom) * sqrt (typical * MAX (factor, 1));
}

/* Of the rows' risk, each gets the part that it has of the cost. So thousands of small functions do
 * not hide a change in a large one. */
static double
get_part_of_risk (const Model *model, const Summary *sides)
{
  return (sides[0].mean + sides[1].mean) / (model->totals[0].mean + model->totals[1].mean);
}

CapsymEstimate *
capsym_margins_estimate (GArray *const runs[CAPSYM_N_SIDES], guint n_rows, gboolean are_shares)
{
  CapsymEstimate *estimates = g_new0 (CapsymEstimate, n_rows + 1);
  g_autofree Summary *summaries = g_new (Summary, (gsize)n_rows * CAPSYM_N_SIDES);
  Model model = { runs };

  fit_runs (&model);
  for (guint row = 0; row < n_rows; row++)
    for (guint side = 0; side < CAPSYM_N_SIDES; side++)
      summaries[(gsize)row * CAPSYM_N_SIDES + side] = summarize (&model, side, row);
  fit_rows (&model, summaries, n_rows);

  /* A slow run slows all rows at once. That is one risk, however many rows there are. */
  const double run_margin
      = model.freedom > 0 && !are_shares
            ? capsym_critical_value (RUN_RISK, model.freedom) * sqrt (model.run_variance)
            : 0;

  for (guint row = 0; row <= n_rows; row++)
    {
      const Summary *sides = row < n_rows ? &summaries[(gsize)row * CAPSYM_N_SIDES] : model.totals;

      if (sides[0].mean + sides[1].mean == 0)
        continue;

      const double own = row < n_rows ? get_own_margin (&model, sides,
                                                        ROW_RISK * get_part_of_risk (&model, sides))
                         : are_shares ? 0
                                      : capsym_critical_value (ROW_RISK, 0)
                                            * sqrt (get_sampling_variance (&model, sides));

      estimates[row]
          = (CapsymEstimate){ { sides[0].mean, sides[1].mean },
                              hypot (own, run_margin * sqrt (get_relative_scale (&model, sides))) };
    }
  return estimates;
}
