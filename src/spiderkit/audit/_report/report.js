"use strict";

const ROWS_IN_VIEW = 10;
const collator = new Intl.Collator("en", { numeric: true });

function sort(table, heading) {
  const numeric = heading.classList.contains("number");
  const before = heading.getAttribute("aria-sort");
  const descending = before ? before === "ascending" : numeric;
  for (const each of heading.parentNode.cells) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const body = table.tBodies[0];
  const keyed = Array.from(body.rows, (row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: numeric ? Number(cell.dataset.value) : cell.textContent };
  });
  const compare = numeric ? (a, b) => a - b : collator.compare;
  keyed.sort((a, b) => (descending ? -1 : 1) * compare(a.key, b.key));
  for (const { row } of keyed) body.append(row);
}

// The number of rows that a folded table shows is also in the style sheet.
function fold(table) {
  const hidden = table.tBodies[0].rows.length - ROWS_IN_VIEW;
  if (hidden <= 2) return;
  const button = document.createElement("button");
  button.className = "fold";
  button.onclick = () => {
    const folded = table.classList.toggle("folded");
    button.textContent = folded ? `${hidden.toLocaleString("en")} more rows` : "Fewer rows";
    button.setAttribute("aria-expanded", !folded);
  };
  button.onclick();
  button.addEventListener("click", () => {
    if (table.classList.contains("folded")) button.scrollIntoView({ block: "nearest" });
  });
  table.parentNode.after(button);
}

for (const table of document.querySelectorAll(".listing table")) {
  for (const heading of table.tHead.rows[0].cells) heading.onclick = () => sort(table, heading);
  fold(table);
}
