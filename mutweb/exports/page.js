// Filters the exported page. Without this script the page shows everything.
"use strict";
const LINES_AROUND = 3;
const form = document.getElementById("sieve");
const files = [...document.querySelectorAll(".source")];

function matcher() {
  const chosen = new FormData(form);
  const statuses = new Set(chosen.getAll("status"));
  const operator = chosen.get("operator");
  const words = chosen.get("words").toLowerCase().split(/\s+/).filter(Boolean);
  const holdsWords = (text) => words.every((word) => text.includes(word));
  return (entry, path) =>
    `#${entry.id}` === location.hash ||
    ((chosen.has("comments") ? "commented" in entry.dataset : statuses.has(entry.dataset.status)) &&
      (!operator || entry.dataset.operator === operator) &&
      (!words.length || holdsWords(`${path} ${entry.textContent}`.toLowerCase())));
}

function showFindings(file, matches) {
  let count = 0;
  for (const group of file.querySelectorAll(".entries")) {
    const opened = group.previousElementSibling?.querySelector('[aria-pressed="true"]');
    for (const entry of group.children) entry.hidden = !opened && !matches(entry, file.dataset.path);
    const shown = [...group.children].filter((entry) => !entry.hidden).length;
    group.hidden = !shown;
    count += shown;
  }
  return count;
}

function showLines(file, whole) {
  const lines = [...file.querySelectorAll(".line")];
  const near = new Set();
  for (const line of lines) {
    if (!line.nextElementSibling?.matches(".entries:not([hidden])")) continue;
    for (let step = -LINES_AROUND; step <= LINES_AROUND; step++) near.add(+line.dataset.line + step);
  }
  let last = null;
  for (const line of lines) {
    const number = +line.dataset.line;
    line.hidden = !whole && !near.has(number);
    line.classList.toggle("after-gap", last !== null && number > last + 1);
    if (!line.hidden) last = number;
  }
}

function update() {
  const matches = matcher();
  let total = 0;
  for (const file of files) {
    const count = showFindings(file, matches);
    const wanted = `#${file.id}` === location.hash;
    showLines(file, form.elements.whole.checked || (wanted && !count));
    file.hidden = !count && !wanted && !form.elements.whole.checked;
    total += count;
  }
  document.getElementById("shown").textContent = `${total.toLocaleString("en")} shown`;
  document.getElementById("nothing").hidden = total > 0;
}

function goToTarget() {
  update();
  const target = document.getElementById(location.hash.slice(1));
  target?.closest(".source")?.setAttribute("open", "");
  target?.scrollIntoView();
}

form.hidden = false;
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", () => {
  if (location.hash) history.replaceState(null, "", "#");
  update();
});
document.addEventListener("click", ({ target }) => {
  if (!target.matches(".line > button")) return;
  target.setAttribute("aria-pressed", target.getAttribute("aria-pressed") === "false");
  update();
});
addEventListener("hashchange", goToTarget);
goToTarget();
