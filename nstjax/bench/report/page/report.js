"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// Sorting. Empty cells come last either way.
const words = new Intl.Collator(undefined, { numeric: true });
for (const heading of all(".sortable thead th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    const order = (first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
      if (!a.textContent || !b.textContent) return !a.textContent - !b.textContent;
      return sign * (a.dataset.value - b.dataset.value || words.compare(a.textContent, b.textContent));
    };
    body.append(...[...body.rows].sort(order));
  });
}

// Pointing at an entry marks it everywhere.
const named = all("[data-name]");
document.addEventListener("pointerover", (event) => {
  const name = event.target.closest("[data-name]")?.dataset.name;
  for (const element of named) element.classList.toggle("lit", element.dataset.name === name);
});

// The zoom. Its magnified part stays in place from one picture to the next.
const zoom = document.querySelector("#zoom");
const large = zoom.querySelector(".frame img");
let shown;

function show(cell) {
  const picture = cell?.querySelector("img");
  if (!picture) return;
  shown = cell;
  large.src = picture.src;
  large.alt = zoom.querySelector("span").textContent = picture.alt;
  const inputs = all(".input", cell.closest("table")).map((row) => row.cells[cell.cellIndex]);
  zoom.querySelector("aside").replaceChildren(...inputs.flatMap((x) => all("img", x)).map((x) => x.cloneNode()));
  if (!zoom.open) zoom.showModal();
}

for (const button of all(".grid button")) button.addEventListener("click", () => show(button.parentNode));
zoom.addEventListener("keydown", (event) => {
  const row = shown.parentNode;
  const next = {
    ArrowLeft: shown.previousElementSibling,
    ArrowRight: shown.nextElementSibling,
    ArrowUp: row.previousElementSibling?.cells[shown.cellIndex],
    ArrowDown: row.nextElementSibling?.cells[shown.cellIndex],
  };
  if (event.key in next) event.preventDefault();
  show(next[event.key]);
});
zoom.addEventListener("click", (event) => event.target === zoom && zoom.close());
zoom.addEventListener("close", () => large.classList.remove("magnified"));
large.addEventListener("click", () => large.classList.toggle("magnified"));
large.parentNode.addEventListener("pointermove", (event) => {
  const frame = large.parentNode.getBoundingClientRect();
  large.style.transformOrigin = `${event.clientX - frame.left}px ${event.clientY - frame.top}px`;
});
