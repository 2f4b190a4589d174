"use strict";
const DOUBLE_CLICK = 700; // milliseconds
const TIME_TO_SEE = 300; // after a slow answer has changed the page
const SAME_PLACE = 12; // pixels
const UNREACHABLE =
  "That was not recorded, because relis is not running. Start it again, then try once more here.";

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const warn = (message) => (one("#notice").textContent = message);
const announce = (message) => (one("#status").textContent = message);

// Forms: post in order, and show the page that the last one leads to.

let queue = Promise.resolve();
let pending = 0;

addEventListener("submit", (event) => {
  event.preventDefault();
  const form = event.target;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  if (pending && body.has("choice")) return; // its question is about to be replaced
  pending += 1;
  one("#page").setAttribute("aria-busy", "true");
  queue = queue
    .then(() => post(form, body))
    .catch(() => warn(UNREACHABLE))
    .finally(() => {
      pending -= 1;
      if (!pending) settle();
    });
});

addEventListener("change", (event) => {
  if (event.target.matches("[data-submits]")) event.target.form.requestSubmit();
});

async function post(form, body) {
  const finishing = body.get("choice") === "finish";
  if (finishing) {
    await navigator.serviceWorker?.register("/finished.js", { scope: "/finished" }).catch(() => {});
  }
  const response = await fetch(form.action, { method: "POST", body });
  const html = await response.text();
  const next = new DOMParser().parseFromString(html, "text/html");
  const notice = one(response.ok ? "#notice" : "#cause", next).textContent;
  warn(notice);
  if (!response.ok || pending > 1) return;
  show(next, { keepTyping: Boolean(notice) || !form.matches(".ask") });
  if (body.has("choice")) scrollTo(0, 0);
  if (one(".finished")) keepAcrossReloads(html);
}

function show(next, { keepTyping }) {
  const page = one("#page", next);
  const twin = (element) => (element?.id ? next.getElementById(element.id) : null);
  for (const drawer of all(".drawer[open]")) twin(drawer)?.setAttribute("open", "");
  for (const field of keepTyping ? all(".ask input") : []) {
    if (field.value !== field.defaultValue) twin(field).value = field.value;
  }
  const sameView = next.title === document.title;
  if (sameView && one("form.result")) {
    const before = new Set(all(".sentences p").map((sentence) => sentence.textContent));
    for (const sentence of all(".sentences p", page)) {
      sentence.parentElement.classList.toggle("fresh", !before.has(sentence.textContent));
    }
  }
  const focused = document.activeElement;
  const place = all(".result li").indexOf(focused.closest("li"));
  const successor = twin(focused) ?? all(".result .source", page)[place] ?? one("h1", page);
  const scrolled = ["#sources", ".files"].map((list) => [list, sameView && one(list)?.scrollTop]);
  one("#page").replaceWith(page);
  document.title = next.title;
  for (const [list, top] of scrolled) one(list)?.scrollTo(0, top);
  (successor.disabled ? one("h1") : successor).focus({ preventScroll: true });
  if (successor.id === "query") successor.setSelectionRange(focused.selectionStart, focused.selectionEnd);
  announce(one("[data-status]").textContent);
}

function keepAcrossReloads(html) {
  try {
    sessionStorage.setItem("finished", html);
    history.replaceState(null, "", "/finished");
  } catch {
    // Storage is full or forbidden. The summary is in the terminal all the same.
  }
}

// The second half of a double click must not press what the first put in the button's place.

let lastClick = { x: 0, y: 0, until: 0 };

addEventListener("click", (event) => {
  if (!event.detail) return; // from the keyboard
  const { clientX: x, clientY: y } = event;
  const samePlace = Math.hypot(x - lastClick.x, y - lastClick.y) < SAME_PLACE;
  if (samePlace && (pending || performance.now() < lastClick.until)) {
    event.preventDefault();
    event.stopPropagation();
  } else if (event.target.closest("form button:not([type=button])")) {
    lastClick = { x, y, until: performance.now() + DOUBLE_CLICK, unsettled: true };
  }
}, true);

function settle() {
  one("#page").removeAttribute("aria-busy");
  if (!lastClick.unsettled) return;
  const wait = Math.max(lastClick.until - performance.now(), TIME_TO_SEE);
  lastClick = { ...lastClick, until: performance.now() + wait, unsettled: false };
  const beneath = document.elementFromPoint(lastClick.x, lastClick.y)?.closest("button, a, summary");
  beneath?.setAttribute("aria-disabled", "true");
  setTimeout(() => beneath?.removeAttribute("aria-disabled"), wait + 1);
}

// Keys go by their letter or, under a layout without Latin letters, by their place.

addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    warn("");
    closeMenus(null);
  }
  const modified = event.ctrlKey || event.metaKey || event.altKey;
  if (modified || event.repeat || event.target.closest?.("input, select")) return;
  const key = /^[a-z]$/i.test(event.key) ? event.key : event.code.replace(/^Key/, "");
  const button = all("button[data-key]").find(({ dataset }) => dataset.key === key.toLowerCase());
  if (button?.value === "finish") {
    button.focus(); // one stray key must not end everything
    warn("Press Enter to finish, or go on answering.");
  } else {
    button?.click();
  }
});

// To a sentence's source and back, and copying.

let departure = null;

addEventListener("click", (event) => {
  const link = event.target.closest(".source, .back");
  if (link?.matches(".source")) {
    departure = link;
    all(".visited, .returned").forEach(({ classList }) => classList.remove("visited", "returned"));
    const mark = one(link.hash);
    mark.classList.add("visited");
    if (getComputedStyle(one("#sources")).position === "sticky") holdSummaryStill(mark);
  } else if (link && departure?.isConnected) {
    event.preventDefault(); // a sentence may stand in several lists
    departure.closest("li").classList.add("returned");
    departure.focus({ preventScroll: true });
    departure.closest("li").scrollIntoView({ block: "nearest" });
  }
  if (event.target.matches(".copy")) copy(event.target);
  closeMenus(event.target.closest("a") ? null : event.target);
});

// Beside its sources, the summary need not move when a link scrolls them.
function holdSummaryStill(mark) {
  const top = scrollY;
  requestAnimationFrame(() => {
    const moved = scrollY;
    scrollTo(0, top);
    const place = mark.getBoundingClientRect();
    if (place.top < 0 || place.bottom > innerHeight) scrollTo(0, moved);
  });
}

function closeMenus(spared) {
  for (const menu of all(".menu")) if (!menu.contains(spared)) menu.open = false;
}

async function copy(button) {
  const passages = all(".result.card, .result .card").map((card) => {
    const title = one("h2", card)?.textContent;
    const text = all(".sentences p", card).map((sentence) => sentence.textContent).join(" ");
    return title ? `${title} (${one("header .note", card).textContent})\n${text}` : text;
  });
  try {
    await navigator.clipboard.writeText(passages.join("\n\n"));
  } catch {
    return warn("The browser did not allow copying. Select the sentences and copy them instead.");
  }
  announce((button.textContent = "Copied"));
  setTimeout(() => (button.textContent = "Copy"), 2000);
}
