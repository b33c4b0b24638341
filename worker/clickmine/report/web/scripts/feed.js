// Where the figures come from: the file itself, or the server that sent the page.
import { go, onRedraw, redraw, route } from "./route.js";

const POLL_MS = 1000, STATE_TIMEOUT_MS = 4000, PAGE_TIMEOUT_MS = 60_000, LONGEST_PRESS_MS = 5000;
const DISCONNECTED = {
  state: "down",
  label: "Disconnected",
  detail: "This page's server doesn't answer. Start clickmine view again, and the page goes on by itself.",
};

export const report = JSON.parse(document.getElementById("data").textContent);
export const isLive = !report.pages;
export const feed = {
  status: isLive ? { state: "unsure", label: "Connecting", detail: "" } : null,
  keys: report.pages?.map((page) => [page.key, page.window.sessions]) ?? [],
  keyCount: report.key_count ?? 0,
  paused: false,
};
let loaded = null, loadingKey = null, missingKey, pressedAt = -Infinity;

export const chosenKey = () => route.key ?? report.pages?.[0]?.key ?? null;

/** The chosen key's page, and never another's. It is null if there is none, and undefined while it loads. */
export function chosenPage() {
  if (!isLive) return report.pages.find((page) => page.key === chosenKey()) ?? null;
  if (loaded?.key === route.key) return loaded.page;
  return missingKey === route.key ? null : undefined;
}

export const isTextSelected = () => !getSelection().isCollapsed && String(getSelection()) !== "";

/** New figures wait, so that nothing moves under a click or a selection. */
const isHeld = () => feed.paused || isTextSelected() || performance.now() - pressedAt < LONGEST_PRESS_MS;

async function fetched(path, key, timeout) {
  const query = key === null ? "" : `?${new URLSearchParams({ key })}`;
  const answer = await fetch(path + query, { signal: AbortSignal.timeout(timeout) });
  if (!answer.ok) throw new Error(answer.statusText);
  return answer.json();
}

async function loadPage(key, version) {
  loadingKey = key;
  const page = await fetched("page", key, PAGE_TIMEOUT_MS).catch(() => undefined);
  if (loadingKey === key) loadingKey = null;
  if (page === undefined || key !== route.key || (loaded?.key === key && isHeld())) return;
  const isFirst = loaded?.key !== key;
  loaded = { key, version, page };
  redraw(isFirst);
}

async function refresh() {
  const asked = route.key;
  const state = await fetched("state", asked, STATE_TIMEOUT_MS).catch(() => null);
  feed.status = state?.status ?? DISCONNECTED;
  if (state && asked === route.key) {
    const isShown = loaded?.key === state.key;
    feed.keyCount = state.key_count;
    missingKey = state.version ? undefined : state.key;
    if (state.key !== asked) go({ key: state.key }, true); // so that another key's growth doesn't move the page
    if (!state.version) loaded = null;
    else if (loadingKey !== state.key && (!isShown || (state.version !== loaded.version && !isHeld()))) {
      loadPage(state.key, state.version);
    }
  }
  redraw();
}

export async function loadKeys() {
  if (isLive) feed.keys = await fetched("keys", null, PAGE_TIMEOUT_MS).catch(() => feed.keys);
  redraw();
}

export async function follow() {
  let followed = route.key;
  onRedraw(() => {
    if (followed === route.key) return;
    followed = route.key;
    refresh();
  });
  addEventListener("pointerdown", () => (pressedAt = performance.now()), true);
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => (pressedAt = -Infinity), true);
  for (;;) {
    await refresh();
    await new Promise((wake) => setTimeout(wake, POLL_MS));
  }
}
