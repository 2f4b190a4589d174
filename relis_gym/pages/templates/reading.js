// To a sentence's source and back, menus, and copying.

let departure = null;

addEventListener("click", (event) => {
  const link = event.target.closest("a.source, .back");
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

function showFirstSource() {
  const link = one(".passage + .about .source") ?? one(".result .source:not(#closest *)");
  const [pane, mark] = [one("#sources"), link && one(link.hash)];
  const depth = mark && mark.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  if (depth > innerHeight / 2) pane.scrollTo(0, depth - innerHeight / 4);
}
addEventListener("DOMContentLoaded", showFirstSource);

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

addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape") return;
  target.closest?.(".menu")?.querySelector("summary").focus();
  closeMenus(null);
});

addEventListener("focusin", ({ target }) => closeMenus(target));

// A bar holds its first rows, and fetches them all when it is opened.
addEventListener("toggle", async ({ target }) => {
  const link = target.matches(".theme[open]") && one(".all-rows", target);
  const response = link && (await fetch(link.href).catch(() => null));
  if (!response?.ok) return;
  const whole = new DOMParser().parseFromString(await response.text(), "text/html");
  link.closest(".rows").replaceChildren(one("table", whole));
}, true);

async function copy(button) {
  try {
    await navigator.clipboard.writeText(JSON.parse(button.dataset.text));
  } catch {
    return warn("The browser did not allow copying. Select the sentences and copy them instead.");
  }
  announce((button.textContent = "Copied"));
  setTimeout(() => (button.textContent = "Copy"), 2000);
}
