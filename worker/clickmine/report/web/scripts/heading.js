// What the page says of itself: its source, its key and period, its warnings, and whether it is live.
import { advice, el, named, note, visible } from "./elements.js";
import { feed, isLive, isTextSelected, report } from "./feed.js";
import { count, counted, duration, moment, period } from "./format.js";
import { keyName, keyPicker, keysLeftOut } from "./keys.js";
import { go, redraw } from "./route.js";

const MOST_WARNINGS = 4;

export const warnings = (report.notes ?? []).filter((line) => /^(warning: |Skipped )/.test(line)).map((line) => line.replace(/^warning: /, ""));

const isTimed = ({ window, extent }) => typeof extent === "string" && "until_ts" in window;

export function sessionsCovered({ window, extent }) {
  if (isTimed({ window, extent })) {
    const cut = window.truncated ? ", cut to the newest by max_sessions" : "";
    return `${counted(window.sessions, "session")} in the ${extent} before ${moment(window.until_ts)}${cut}`;
  }
  if (window.sessions < window.total) return `The last ${count(window.sessions)} of ${count(window.total)} sessions`;
  return counted(window.sessions, "session");
}

export const periodCovered = ({ window }) => ("oldest_ts" in window && "newest_ts" in window ? period(window.oldest_ts, window.newest_ts) : "");

function statusBadge() {
  const { state, label } = feed.status;
  const held = state !== "live" ? "" : feed.paused ? "Paused" : isTextSelected() ? "Paused while text is selected" : "";
  return el("p.status", { id: "status", role: "status", class: held ? "unsure" : state }, held || label);
}

function pauseButton() {
  const onClick = () => {
    feed.paused = !feed.paused;
    redraw();
  };
  return el("button.plain", { onClick }, feed.paused ? "Resume" : "Pause");
}

export function topBar(withKeys) {
  const logo = el("svg", { viewBox: "0 0 20 20", "aria-hidden": true }, el("path", { d: "M2 4h16M5 10h10M8 16h4" }));
  return el("header", el("div.wrap",
    el("span.brand", logo, "clickmine"),
    el("span.source", { title: report.source }, named(report.source)),
    withKeys && keyPicker(),
    isLive && statusBadge(),
    isLive && (feed.status.state !== "ended" || feed.paused) && pauseButton()));
}

/** Only while more sessions can come. */
function freshness({ window, extent }) {
  if (feed.status?.state !== "live") return [];
  const minutes = Math.floor((Date.now() - window.newest_ts) / 60_000);
  return [
    minutes > 0 && `newest session ${duration(60 * minutes)} ago`,
    window.total < extent && `the window is still filling, up to ${count(extent)}`,
  ];
}

export function heading(key, page) {
  const parts = page?.window ? [sessionsCovered(page), !isTimed(page) && periodCovered(page), ...freshness(page)] : [];
  if (report.where && !keyName(key).endsWith(report.where)) parts.push(`only those with ${visible(report.where)}`);
  if (key === report.default_key && feed.keyCount > 1) parts.push(`commands call this key "${key}"`);
  return el("div.heading", el("h1", named(keyName(key))), el("p.coverage", parts.filter(Boolean).join(" · ")), note(keysLeftOut()));
}

export function statusBanner(page) {
  if (!isLive || feed.status.state === "live" || !feed.status.detail) return null;
  const stale = page && feed.status.state === "down" ? " These figures are from the last snapshot." : "";
  return el("p.banner", { class: feed.status.state }, advice(feed.status.detail + stale));
}

export function warningBanner() {
  const more = warnings.length - MOST_WARNINGS;
  return warnings.length > 0 && el("div.banner.warnings",
    el("b", counted(warnings.length, "warning")),
    el("ul", warnings.slice(0, MOST_WARNINGS).map((line) => el("li", advice(line))),
      more > 0 && el("li", el("button.link", { onClick: () => go({ tab: "about", row: null }) }, `And ${more} more`))));
}
