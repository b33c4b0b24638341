// The parts that every view is built from. Users' text enters the page only as text nodes.
import { report } from "./feed.js";
import { count } from "./format.js";

const HIDDEN = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu; // what could reorder the text around it, or not show
const RIGHT_TO_LEFT = "\\u0590-\\u08ff\\ufb1d-\\ufdff\\ufe70-\\ufefc\\u{10800}-\\u{10fff}\\u{1e800}-\\u{1efff}";
const LONGEST_IN_PROSE = 120; // as model/text.py cuts a name
const CALLS = { "--csv": "to_pandas()", "--json": "snapshot(key)", "--pattern": "count()" };

/** `el("p.note.small", {title: "optional properties"}, ...children)` */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  const names = [...classes, properties.class].filter(Boolean).join(" ");
  return preact.h(tag, { ...properties, class: names || undefined }, ...children);
}

export const visible = (text) => text.replace(HIDDEN, (one) => `\\u${one.codePointAt(0).toString(16).padStart(4, "0")}`);

/** A user's word, which may break after a slash. */
export function named(text, selector = "bdi") {
  const parts = visible(text).split(/(?<=.\/)/);
  return el(selector, parts.map((part, at) => (at ? [el("wbr"), part] : part)));
}

function asInProse(name) {
  const letters = [...name];
  return letters.length > LONGEST_IN_PROSE ? [name, `${letters.slice(0, LONGEST_IN_PROSE - 1).join("")}…`] : [name];
}

/** A sentence, with `names` and any other right-to-left word isolated. A name's first mention stands out. */
export function prose(text, names = []) {
  const known = names.filter(Boolean).flatMap(asInProse).sort((one, other) => other.length - one.length);
  const literal = known.map((name) => name.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const word = `[^\\s(]*[${RIGHT_TO_LEFT}]\\S*?`;
  const wanted = new RegExp(`(?<=^|[\\s(])(${[...literal, `${word}(?: ${word})*`].join("|")})(?=[,.:)]*(?:\\s|$))`, "u");
  const unmentioned = new Set(known.filter((name) => !/^[\d.,]+$/.test(name))); // a number may be a count
  return text.split(wanted).map((part, at) => (at % 2 ? named(part, unmentioned.delete(part) ? "bdi.name" : "bdi") : visible(part)));
}

/** A pattern as chips. Unless it is to be `whole`, long names are cut, and only the first items are `shown`. */
export function chips({ items, absent, unordered, shown = items.length }, whole = false) {
  const names = whole ? items : items.slice(0, shown).map((item) => asInProse(item).at(-1));
  return el("span.steps", names.map((item, place) => [
    place > 0 && el("span.joint", unordered ? " + " : " → "),
    absent.includes(place) ? el("span.chip.absent", el("b", "no "), named(item)) : el("span.chip", named(item)),
  ]), names.length < items.length && el("span.joint", `${unordered ? " +" : " →"} ${count(items.length - names.length)} more`));
}

export const isShortened = ({ items, shown }) => shown < items.length || items.some((item) => asInProse(item).length > 1);

export const width = (share) => `${100 * Math.max(0, Math.min(share, 1))}%`;

export const meter = (share) => el("span.meter", { "aria-hidden": true }, el("span", { style: { width: width(share) } }));

/** As the reader would type it: `--goals ITEM` is `goals=ITEM` in a notebook. */
const typed = (flag) => (report.in_python ? (CALLS[flag] ?? flag.replace(/^--(\S+) ?/, (_, name) => `${name.replaceAll("-", "_")}=`)) : flag);

/** Text in which each `--flag` and command reads as code. */
export function advice(text) {
  const parts = text.split(/((?<=\s)--[a-z-]+(?: [A-Z]{4,})?|clickmine (?:run|view|query|inspect)\b)/);
  return parts.map((part, at) => (at % 2 ? el("code", typed(part)) : prose(part)));
}

export const note = (text) => (text ? el("p.note", advice(text)) : null);

export const empty = (text) => el("p.empty", advice(text));

/** Pairs of a term and its value, less those without a value. */
export function facts(...pairs) {
  return el("dl.facts", pairs.map(([term, value]) => (value ? el("div", el("dt", term), el("dd", value)) : null)));
}

/** One choice among a few. `options` are pairs of a value and its label. */
export function switcher(label, options, chosen, choose) {
  const buttons = options.map(([value, text]) =>
    el("button", { key: value, "aria-pressed": value === chosen, onClick: () => choose(value) }, text));
  return el("div.switcher", { role: "group", "aria-label": label }, el("span", label), el("div", buttons));
}
