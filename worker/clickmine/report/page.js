"use strict";
// Users' text enters the page only as text nodes.
const TABS = {
  drop_offs: ["Drop-offs", "A step is missing more often than its baseline suggests, or it is a goal. The bar is the share of the sessions that took the other steps; the tick is the baseline."],
  sequences: ["Paths", "Steps in this order, with any clicks between. The bar is the share that went on to the last step; the tick is that step's share of all sessions."],
  itemsets: ["Done together", "Items of one session, in any order. The bar is their share of all sessions."],
  absences: ["Other absences", "A step is missing, but no more often than its baseline suggests."],
  frequent_items: ["Items", "The bar is the item's share of all sessions."],
};
const ROWS_AT_ONCE = 25, CHANGES_AT_ONCE = 8, POLL_MS = 1000;
const byId = (id) => document.getElementById(id);
const embedded = JSON.parse(byId("data").textContent);
const state = { page: null, version: null, tab: "drop_offs", chosen: null, shown: ROWS_AT_ONCE, paused: false };

function make(tag, attributes, ...children) {
  const drawn = ["svg", "line", "path", "circle", "text"].includes(tag);
  const element = drawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const count = (number) => number.toLocaleString("en");
const percent = (share) =>
  share > 0 && share < 0.001 ? "<0.1%" : share > 0.999 && share < 1 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;

function chips(row) {
  return make("span", { class: "steps" }, ...row.items.flatMap((item, place) => {
    const absent = row.absent?.includes(place);
    const chip = make("span", { class: absent ? "chip absent" : "chip" }, ...(absent ? [make("b", {}, "✕ no")] : []), item);
    return place ? [make("span", { class: "joint" }, row.unordered ? "+" : "→"), chip] : [chip];
  }));
}

function rowOf(list, row) {
  const id = `${list} ${row.unordered} ${row.text}`;
  const share = row.recent_support ?? row.confidence ?? row.support, tick = row.earlier_support ?? row.baseline;
  const bar = make("span", { class: "bar", "aria-hidden": true }, make("span", { class: "fill", style: `width:${100 * share}%` }));
  if (tick !== undefined) bar.append(make("span", { class: "mark", style: `left:${100 * tick}%` }));
  const arrow = { up: "▲ up to ", down: "▼ down to " }[row.direction] ?? "";
  const button = make("button", { type: "button", class: "row", "data-id": id, "aria-pressed": id === state.chosen },
    chips(row), bar, make("span", { class: "figure" }, arrow + percent(share)), make("span", { class: "sentence" }, row.sentence));
  button.onclick = () => { state.chosen = id; draw(); };
  return { id, row, element: make("li", {}, button) };
}

function chart(totals, supports) {
  const [left, right, top, bottom] = [44, 324, 8, 150], most = Math.max(...supports, 1e-5) * 1.1;
  const x = (at) => left + (right - left) * ((totals[at] - totals[0]) / (totals.at(-1) - totals[0] || 1));
  const y = (share) => bottom - (bottom - top) * (share / most);
  const svg = make("svg", { viewBox: "0 0 328 172", role: "img", "aria-label": "Support over time" });
  for (const share of [0, most / 2.2, most / 1.1]) {
    svg.append(make("line", { x1: left, x2: right, y1: y(share), y2: y(share) }),
      make("text", { x: left - 6, y: y(share) + 4, "text-anchor": "end" }, percent(share)));
  }
  const listed = supports.flatMap((share, at) => (share === null ? [] : [at]));
  const line = listed.map((at) => `${listed.includes(at - 1) ? "L" : "M"}${x(at)} ${y(supports[at])}`);
  svg.append(make("path", { d: line.join("") }), ...listed.map((at) => make("circle", { cx: x(at), cy: y(supports[at]), r: 2 })),
    make("text", { x: left, y: 168 }, `session ${count(totals[0])}`),
    make("text", { x: right, y: 168, "text-anchor": "end" }, count(totals.at(-1))));
  return svg;
}

function drawDetail(row) {
  const parts = [make("h2", {}, "Support over time")];
  if (row) {
    const gaps = row.history.includes(null) ? " A gap is a snapshot that did not list it." : "";
    parts.push(chips(row), chart(state.page.totals, row.history), make("p", { class: "note" },
      `Its share of all the window's sessions at each snapshot: now ${percent(row.support)}, or ${count(row.count)}.${gaps}`));
  } else parts.push(make("p", { class: "note" }, "Choose a pattern."));
  byId("detail").replaceChildren(...parts);
}

function drawTabs(matching) {
  const names = Object.keys(TABS);
  byId("tabs").replaceChildren(...names.map((name, place) => {
    const chosen = name === state.tab, size = `${count(matching(name).length)}${state.page.lists[name].cut ? "+" : ""}`;
    const tab = make("button", { type: "button", role: "tab", "data-id": name, "aria-selected": chosen, "aria-controls": "panel", tabindex: chosen ? 0 : -1 },
      `${TABS[name][0]} (${size})`);
    const open = (other) => { Object.assign(state, { tab: other, shown: ROWS_AT_ONCE }); draw(other); };
    tab.onclick = () => open(name);
    tab.onkeydown = (event) => {
      const move = { ArrowRight: 1, ArrowLeft: names.length - 1 }[event.key];
      if (move) open(names[(place + move) % names.length]);
    };
    return tab;
  }));
}

function draw(focus = document.activeElement?.dataset.id) {
  const { page, tab } = state, wanted = byId("filter").value.trim().toLowerCase();
  if (!page) return;
  const matching = (list) => page.lists[list].rows.filter((row) => row.items.some((item) => item.toLowerCase().includes(wanted)));
  const filling = page.sessions < page.window ? ` The window is still filling: ${count(page.sessions)} of ${count(page.window)} sessions.` : "";
  byId("coverage").replaceChildren(`${page.coverage}.`, make("span", { class: "warning" }, filling));
  const drawn = [["changes", "changes", CHANGES_AT_ONCE], ["watched", "watched", Infinity], ["patterns", tab, state.shown]]
    .flatMap(([place, list, most]) => {
      const rows = matching(list).slice(0, most).map((row) => rowOf(list, row));
      byId(place).replaceChildren(...rows.map((one) => one.element));
      return rows;
    });
  const changes = matching("changes").length, which = wanted ? " with that item" : "";
  byId("changes-note").textContent = !changes ? `Among the newest sessions, nothing${which} differs by more than chance.`
    : changes > CHANGES_AT_ONCE ? `And ${changes - CHANGES_AT_ONCE} smaller changes; filter by item to see them.` : "";
  byId("watched-section").hidden = !matching("watched").length;
  drawTabs(matching);
  byId("meaning").textContent = TABS[tab][1];
  byId("more").hidden = matching(tab).length <= state.shown;
  byId("patterns-note").replaceChildren(matching(tab).length ? "" : `None is listed${which}. `, make("span", { class: "warning" },
    page.lists[tab].cut ? "This list was cut: more patterns qualify. Raise --max-patterns, or narrow the search with --containing." : ""));
  drawDetail((drawn.find((one) => one.id === state.chosen) ?? drawn[0])?.row);
  [...document.querySelectorAll("[data-id]")].find((element) => element.dataset.id === focus)?.focus({ preventScroll: true });
}

async function fetched(path) {
  const answer = await fetch(path);
  if (!answer.ok) throw new Error(answer.statusText);
  return answer.json();
}

async function refresh() {
  const menu = byId("key"), versions = new Map(embedded ? embedded.map(([key]) => [key, ""]) : await fetched("keys"));
  if (menu.length !== versions.size) {
    const before = menu.value;
    menu.replaceChildren(...[...versions.keys()].map((key) => new Option(key, key, false, key === before)));
  }
  const key = menu.value, version = `${versions.get(key)} ${key}`;
  if (!versions.size) byId("coverage").textContent = "Waiting for the first snapshot.";
  if (!versions.size || version === state.version) return;
  const page = embedded ? new Map(embedded).get(key) : await fetched(`page?key=${encodeURIComponent(key)}`);
  if (key !== menu.value) return;
  Object.assign(state, { page, version });
  draw();
}

async function poll() {
  let status = state.paused ? "Paused" : "Live";
  if (!state.paused) await refresh().catch(() => { status = "Disconnected: this is the last snapshot received"; });
  if (byId("status").textContent !== status) byId("status").textContent = status;
  setTimeout(poll, POLL_MS);
}

byId("key").onchange = refresh;
byId("filter").oninput = () => draw();
byId("more").onclick = () => { state.shown += ROWS_AT_ONCE; draw(); };
byId("pause").hidden = Boolean(embedded);
byId("pause").onclick = () => {
  state.paused = !state.paused;
  byId("pause").setAttribute("aria-pressed", state.paused);
  byId("pause").textContent = state.paused ? "Resume" : "Pause";
};
(embedded ? refresh : poll)();
