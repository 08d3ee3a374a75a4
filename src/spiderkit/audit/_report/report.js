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

// Rows that do not match leave their table, so that folding and sorting see only the others.
function filtering(section, box, output) {
  const listings = Array.from(section.querySelectorAll(".listing"), (listing) => {
    const table = listing.querySelector("table");
    const [badge, name] = listing.querySelector("h3").childNodes;
    const about = `${listing.id} ${badge.textContent} ${name.textContent}`;
    const rows = Array.from(table.tBodies[0].rows, (row) => {
      const cells = Array.from(row.cells, (cell) => cell.textContent).join(" ");
      return { row, text: `${about} ${row.querySelector("a")?.href ?? ""} ${cells}`.toLowerCase() };
    });
    return { listing, table, rows };
  });
  box.oninput = () => {
    const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
    let [matches, total] = [0, 0];
    for (const { listing, table, rows } of listings) {
      const kept = rows.filter(({ text }) => words.every((word) => text.includes(word)));
      table.tBodies[0].replaceChildren();
      for (const { row } of kept) table.tBodies[0].append(row);
      table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
      listing.querySelector(".fold")?.remove();
      table.classList.remove("folded");
      fold(table);
      listing.hidden = !kept.length;
      matches += kept.length;
      total += rows.length;
    }
    const partial = section.querySelector(".more") ? " The CSV also has those left out." : "";
    output.textContent = words.length ? `${matches} of ${total} rows match.${partial}` : "";
  };
}

const controls = document.querySelector(".controls");
if (controls) {
  controls.hidden = false;
  filtering(controls.parentNode, controls.querySelector("input"), controls.querySelector("output"));
  controls.querySelector("button").onclick = ({ target }) => {
    const bytes = Uint8Array.from(atob(target.dataset.csv), (each) => each.charCodeAt(0));
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([bytes], { type: "text/csv" }));
    link.download = "indexing.csv";
    link.click();
  };
}
