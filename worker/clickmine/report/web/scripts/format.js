// Numbers and times as people read them. Every time is UTC, as in the findings' sentences.

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

export const count = (number) => Math.round(number).toLocaleString("en");

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const signed = (number) => `${number < 0 ? "−" : "+"}${count(Math.abs(number))}`;

/** As sentences.py has it: two digits of the share or, if that is less, of the rest. */
export function percent(share, moreDigits = 0) {
  const least = Math.min(share, 1 - share);
  const digits = least > 0 ? Math.min(-1 - Math.floor(Math.log10(least)) + moreDigits, 8) : 0;
  return `${(100 * share).toFixed(digits)}%`;
}

/** Two shares, with enough digits to tell them apart. */
export function contrasted(one, other) {
  const digits = [0, 1, 2, 3].find((more) => percent(one, more) !== percent(other, more)) ?? 0;
  return [percent(one, digits), percent(other, digits)];
}

export function day(time, withYear = false) {
  const date = new Date(time);
  return `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]}${withYear ? ` ${date.getUTCFullYear()}` : ""}`;
}

export const clock = (time, withSeconds = false) => new Date(time).toUTCString().slice(-12, withSeconds ? -4 : -7);

const isBrief = (from, to) => to - from < 600_000;

export const moment = (time, withSeconds = false) => `${day(time, true)}, ${clock(time, withSeconds)} UTC`;

export function period(from, to) {
  const [first, last] = [from, to].map((time) => clock(time, isBrief(from, to)));
  if (day(from, true) !== day(to, true)) return `${day(from, true)}, ${first} to ${day(to, true)}, ${last} UTC`;
  return `${day(from, true)}, ${first === last ? first : `${first} to ${last}`} UTC`;
}

export function duration(seconds) {
  const whole = Math.round(seconds);
  const parts = [[whole / 86_400, "d"], [(whole / 3600) % 24, "h"], [(whole / 60) % 60, "m"], [whole % 60, "s"]];
  const first = parts.findIndex(([amount]) => amount >= 1);
  if (first < 0) return "under 1s";
  return parts.slice(first, first + 2).filter(([amount]) => amount >= 1).map(([amount, unit]) => Math.floor(amount) + unit).join(" ");
}
