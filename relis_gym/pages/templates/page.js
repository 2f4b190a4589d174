"use strict";
// Forms post in order, and the page that the last one leads to takes the place of this one.

const DOUBLE_PRESS = 700; // milliseconds
const TIME_TO_SEE = 300; // after a slow reply has changed the page
const SAME_PLACE = 44; // pixels, the width of a finger
const LONGEST_PRESS = 1000;
const WATCH = 3000;
const UNREACHABLE =
  "There is no reply, perhaps because relis is not running. " +
  "Start it again, and this page will show what was saved.";

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const warn = (message) => (one("#notice").textContent = message);
const announce = (message) => (one("#status").textContent = message);
const pause = (time) => new Promise((resolve) => setTimeout(resolve, time));
const valuesOf = (kind) => ({ query: one("#query")[kind], words: one("#words")?.[kind] });
const get = async (path) => (await fetch(root + path)).json();

let root, tab; // the page's address, and the view, question and length that this tab shows
let queue = Promise.resolve();
let pending = 0;
let adjusting = null; // the change of length or grouping that is under way
let released = null; // the end of the latest press of the mouse
let isOutOfTouch = false;

addEventListener("DOMContentLoaded", () => {
  ({ root, tab } = one("#page").dataset);
  const own = history.state?.tab; // after a reload, when another tab may have asked since
  if (own && own !== tab) return send("view", own, { remember: false });
  history.replaceState({ tab }, "");
  if (one("#page").dataset.state === "waiting") send(null);
});

addEventListener("popstate", ({ state }) => {
  if (!state) history.replaceState({ tab }, ""); // a link to a source
  else if (state.tab !== tab) send("view", state.tab, { remember: false });
});

addEventListener("submit", (event) => {
  event.preventDefault();
  const body = new URLSearchParams(new FormData(event.target, event.submitter));
  if (body.has("choice") && !mayChoose()) return;
  send(new URL(event.target.action).pathname.slice(root.length), body);
});

addEventListener("change", ({ target }) => {
  if (target.matches("[data-submits]") && target.reportValidity()) {
    send("ask", { [target.name]: target.value });
    const own = (adjusting = queue.then(() => adjusting === own && (adjusting = null)));
  }
  if (!target.matches("#files [type=checkbox]")) return;
  const boxes = target.id === "all-files" ? all(".files li:not([hidden]) [name=file]") : [target];
  const field = target.checked ? "file" : "was";
  for (const box of boxes) box.checked = target.checked;
  send("read", boxes.map((box) => [field, box.value]));
});

// Leaving a field sends it. The click that left it must neither be lost nor pass on the old result.

addEventListener("pointerdown", () => {
  const lifted = new Promise((resolve) => addEventListener("pointerup", resolve, { once: true }));
  released = Promise.race([lifted, pause(LONGEST_PRESS)]).then(() => pause(0));
});

addEventListener("click", (event) => {
  if (!adjusting || !event.target.matches("#copy, #downloads a[id]")) return;
  event.preventDefault();
  event.stopPropagation();
  adjusting.then(() => one(`#${event.target.id}`)?.click());
}, true);

// Without an action, the page is only fetched anew.
function send(action, fields, { remember = true } = {}) {
  pending += 1;
  one("#page").setAttribute("aria-busy", "true");
  const body = new URLSearchParams(fields);
  const typed = Object.fromEntries(Object.entries(valuesOf("value")).filter(([name]) => body.has(name)));
  queue = queue
    .then(() => whileShowingProgress(request(action, body)))
    .then(async (reply) => {
      await released;
      receive(reply, { action, remember, typed });
    })
    .catch(() => {
      isOutOfTouch = true;
      warn(UNREACHABLE);
    })
    .finally(() => {
      pending -= 1;
      if (!pending) settle();
    });
}

// A form does no harm if it arrives twice, so one whose reply was lost is sent again.
async function request(action, body) {
  const attempt = async () => {
    const response = await (action ? fetch(`${root}${action}?${tab}`, { method: "POST", body }) : fetch(root));
    return { ok: response.ok, html: await response.text() };
  };
  return attempt().catch(attempt);
}

function receive({ ok, html }, { action, remember, typed }) {
  const next = new DOMParser().parseFromString(html, "text/html");
  const notice = one(ok ? "#notice" : "#cause", next).textContent;
  isOutOfTouch = false;
  warn(notice);
  if (!ok) return;
  const before = tab;
  tab = one("#page", next).dataset.tab;
  if (tab !== before) history[remember && action ? "pushState" : "replaceState"]({ tab }, "", root);
  if (pending > 1) return;
  show(next, { ...valuesOf("defaultValue"), ...(notice ? {} : typed) });
  if (action === "answer") scrollTo(0, 0);
}

// What was typed since `taken` stays, and so do the focus, open lists and scrolled ones.
function show(next, taken) {
  const page = one("#page", next);
  const twin = (element) => (element?.id ? next.getElementById(element.id) : null);
  for (const drawer of all(".drawer[open]")) twin(drawer)?.setAttribute("open", "");
  for (const field of all("#query, #words, #filter")) {
    if (field.value !== (taken[field.id] ?? "") && twin(field)) twin(field).value = field.value;
  }
  const isSameView = one("#page").dataset.tab === tab;
  if (isSameView && one("form.result")) {
    const before = new Set(all(".quote").map((quote) => quote.textContent));
    for (const quote of all(".quote", page)) quote.classList.toggle("fresh", !before.has(quote.textContent));
  }
  const focused = document.activeElement;
  const place = all(".result .sentences > li").indexOf(focused.closest(".sentences > li"));
  const successor = twin(focused) ?? all(".result .about > .source", page)[place] ?? one("h1", page);
  const scrolled = ["#sources", ".files"].map((list) => [list, isSameView && one(list)?.scrollTop]);
  const { selectionStart, selectionEnd } = focused;
  one("#page").replaceWith(page);
  document.title = next.title;
  filterFiles();
  for (const [list, top] of scrolled) one(list)?.scrollTo(0, top);
  if (!isSameView) showFirstSource();
  (successor.disabled ? one("h1") : successor).focus({ preventScroll: true });
  if (successor.id === "query") successor.setSelectionRange(selectionStart, selectionEnd);
  announce(all("h1, [data-status]").map((line) => line.textContent).join("\n"));
}

async function whileShowingProgress(work) {
  const panel = one("#progress");
  const ended = work.then(() => true, () => true);
  while (!(await Promise.race([ended, pause(400)]))) {
    const { label, done, total } = await get("progress").catch(() => ({}));
    one("span", panel).textContent = label ?? "Working";
    if (total) one("progress", panel).value = done / total;
    else one("progress", panel).removeAttribute("value");
    one("#stop").hidden = !total;
    panel.hidden = false;
  }
  panel.hidden = true;
  return work;
}

// New and changed files appear by themselves, though never in the middle of a comparison.

async function watch() {
  const start = performance.now();
  if (!pending && !document.hidden) {
    const { changed } = await get(`changed?version=${one("#page").dataset.version}`).catch(() => ({}));
    const isDue = changed !== undefined && (isOutOfTouch || (changed && !one(".pair")));
    if (isDue && !pending) send("view");
  }
  setTimeout(watch, WATCH + 5 * (performance.now() - start));
}
setTimeout(watch, WATCH);

function filterFiles() {
  const wanted = one("#filter")?.value.toLowerCase() ?? "";
  for (const item of all(".files li")) item.hidden = !item.textContent.toLowerCase().includes(wanted);
  const boxes = all(".files li:not([hidden]) [name=file]");
  if (one("#all-files")) one("#all-files").checked = boxes.length && boxes.every((box) => box.checked);
}
addEventListener("input", ({ target }) => target.id === "filter" && filterFiles());

// The second half of a double press must not act on what the first put in its place.

let lastClick = { x: 0, y: 0, until: 0 };
let unreadUntil = 0; // no answer counts before its pair can have been seen

function mayChoose() {
  if (pending || performance.now() < unreadUntil) return false;
  unreadUntil = performance.now() + DOUBLE_PRESS;
  return true;
}

addEventListener("click", (event) => {
  if (!event.detail) return; // from the keyboard
  const { clientX: x, clientY: y } = event;
  const isSamePlace = Math.hypot(x - lastClick.x, y - lastClick.y) < SAME_PLACE;
  if (!event.target.closest("main button:not([type=button]), .earlier button")) return;
  if (isSamePlace && (pending || performance.now() < lastClick.until)) event.preventDefault();
  else lastClick = { x, y, until: performance.now() + DOUBLE_PRESS };
}, true);

async function settle() {
  const seen = performance.now() + TIME_TO_SEE;
  if (lastClick.until && !lastClick.isSettled) lastClick = { ...lastClick, until: Math.max(lastClick.until, seen), isSettled: true };
  if (one("#comparison")) unreadUntil = Math.max(unreadUntil, seen);
  one("#page").setAttribute("aria-busy", "true");
  await pause(Math.max(lastClick.until, unreadUntil) - performance.now() + 1);
  if (!pending) one("#page").removeAttribute("aria-busy");
}

// Keys go by their letter or, under a layout without Latin letters, by their place.

addEventListener("keydown", (event) => {
  if (event.key === "Escape") warn("");
  if (event.key === "Enter" && event.target.id === "words") {
    event.preventDefault(); // which would send the question too
    event.target.blur();
    event.target.focus();
  }
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (modified || event.repeat || event.target.closest?.("input, select")) return;
  const key = /^[a-z]$/i.test(event.key) ? event.key : event.code.replace(/^Key/, "");
  all("button[data-key]").find(({ dataset }) => dataset.key === key.toLowerCase())?.click();
  if (event.key === "/") {
    event.preventDefault();
    one("#query").focus();
    one("#query").select();
  }
});

addEventListener("click", ({ target }) => {
  if (target.id === "stop") fetch(`${root}stop`, { method: "POST" }).catch(() => {});
});
