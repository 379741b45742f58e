// Sorts and filters the candidates. Without it the page still lists them, and each still opens.
const list = document.getElementById("candidates");
const rows = [...list.children];
const filters = document.getElementById("filters");
const buttons = [...document.querySelectorAll(".headings button")];
const NUMBERS = ["rank", "score", "ratio"];
const LARGEST_FIRST = ["score", "ratio", "like"];

function filter() {
  const text = filters.elements.text.value.trim().toLowerCase();
  const unwanted = [...filters.querySelectorAll(":checked")].map((box) => box.name);
  for (const row of rows) {
    row.hidden = !row.textContent.toLowerCase().includes(text) || unwanted.some((mark) => mark in row.dataset);
  }
  filters.elements.count.value = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
}

function sort(button) {
  const { key, order } = button.dataset;
  const descending = order ? order === "ascending" : LARGEST_FIRST.includes(key);
  const compare = NUMBERS.includes(key) ? (a, b) => a - b : (a, b) => a.localeCompare(b);
  list.append(...[...rows].sort((a, b) => compare(a.dataset[key], b.dataset[key]) * (descending ? -1 : 1)));
  for (const other of buttons) delete other.dataset.order;
  button.dataset.order = descending ? "descending" : "ascending";
}

for (const button of buttons) button.addEventListener("click", () => sort(button));
filters.addEventListener("input", filter);
filters.addEventListener("submit", (event) => event.preventDefault());
filters.hidden = false;
filter();
