// Round places for a chart's labels. Each tick is a pair of a value and its label.
import { clock, count, day } from "./format.js";

const MOST_TICKS = 6, SECOND_MS = 1000, MINUTE_MS = 60 * SECOND_MS, HOUR_MS = 60 * MINUTE_MS, DAY_MS = 24 * HOUR_MS;
const TIME_STEPS = [
  ...[SECOND_MS, MINUTE_MS].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((times) => times * unit)),
  ...[1, 2, 3, 6, 12].map((hours) => hours * HOUR_MS),
  ...[1, 2, 4, 7, 14, 28, 56, 91, 182].map((days) => days * DAY_MS),
];

function roundStep(least) {
  const unit = 10 ** Math.floor(Math.log10(least));
  return unit * [1, 2, 5, 10].find((times) => times * unit >= least * (1 - 1e-9));
}

function multiples(step, from, to) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, at) => (first + at) * step);
}

/** From 0 to at least `most`. */
export function shareTicks(most) {
  const step = roundStep((most || 0.01) / 5), digits = Math.max(0, -Math.floor(Math.log10(100 * step) + 1e-9));
  const length = Math.ceil((most || 0.01) / step - 1e-9) + 1;
  return Array.from({ length }, (_, at) => [at * step, `${(100 * at * step).toFixed(digits)}%`]);
}

export function sessionTicks(from, to) {
  return multiples(roundStep(Math.max((to - from) / (MOST_TICKS - 1), 1)), from, to).map((number) => [number, count(number)]);
}

export function timeTicks(from, to) {
  const least = (to - from) / (MOST_TICKS - 1);
  const step = TIME_STEPS.find((one) => one >= least) ?? 365 * DAY_MS * Math.ceil(least / (365 * DAY_MS));
  const label = (time) => (time % DAY_MS ? clock(time, step < MINUTE_MS) : day(time, step > 56 * DAY_MS));
  return multiples(step, from, to).map((time) => [time, label(time)]);
}
