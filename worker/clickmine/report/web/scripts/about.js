// Where the figures came from.
import { advice, el, facts, named } from "./elements.js";
import { isLive, report } from "./feed.js";
import { periodCovered, sessionsCovered } from "./heading.js";

function settingValue(value) {
  const values = [value ?? []].flat().map((one) => (typeof one === "boolean" ? (one ? "on" : "off") : String(one)));
  return values.length ? values.map((one, at) => [at > 0 && ", ", named(one)]) : el("span.quiet", "none");
}

export function about(page) {
  const settings = [...(report.reading ?? []), ...page.settings].map(({ name, value, meaning }) =>
    el("tr", el("th", { scope: "row" }, el("code", name)), el("td", settingValue(name === "session_gap" ? `${value}s` : value)), el("td.quiet", meaning)));
  return el("div.about",
    el("section.card", el("h2", "Source"),
      facts(
        [isLive ? "Follows" : "Mined from", report.source && named(report.source)],
        ["Covers", sessionsCovered(page)],
        ["Period", periodCovered(page) || "The sessions have no times"],
        ["Made with", `clickmine ${report.version}`]),
      report.notes?.length > 0 && [el("h3", "Notes and warnings"), el("ul.notes", report.notes.map((line) => el("li", advice(line))))]),
    el("section.card", el("h2", "Settings"), el("table.settings", el("tbody", settings))));
}
