// Makes the tables searchable with DataTables, and opens figures and measurements in a dialog.
const PAGE_ROWS = 10, PRINTED_ROWS = 200, LONG_TEXT = 40, PRINTED_COLUMNS = 16;
const tables = JSON.parse(document.getElementById("tables").textContent);
const dialog = document.querySelector("dialog");
const element = (tag, properties, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};
const escaped = (text) => text.replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
const cell = (column, row) => column.labels[column.codes[row]];
const rowsOf = (table) => [...(table.columns[0]?.codes ?? []).keys()];

function fileNote(table) {
  const extent = `${table.cut ? "This page holds only a part. " : ""}${table.total > 1 ? `All ${table.total.toLocaleString("en")} rows are` : "Saved"} in `;
  const link = element("a", { href: "./" + table.file.split("/").map(encodeURIComponent).join("/") }, table.file);
  return element("p", {}, element("small", {}, extent, link, "."));
}

// Each row of a DataTable is [its number], and its cells are looked up when they are needed.
function draw(place, table, rows, leading, options) {
  const columns = table.columns.map((column) => ({
    title: escaped(column.title).replaceAll("_", "_<wbr>"),
    data: 0,
    type: "num",
    className: column.number ? "dt-right" : column.labels.some((text) => text.length > LONG_TEXT) ? "dt-left prose" : "dt-left",
    render: (row, use) => (use === "sort" ? column.codes[row] : escaped(cell(column, row))),
  }));
  const node = element("table", { className: `compact hover ${columns.length > PRINTED_COLUMNS ? "wide" : ""}` });
  place.replaceChildren(node, fileNote(table));
  const isLong = rows.length > PAGE_ROWS;
  return window.$(node).DataTable({
    data: rows.map((row) => [row]),
    columns: [...leading, ...columns],
    order: [],
    autoWidth: false,
    paging: isLong,
    info: isLong,
    pageLength: PAGE_ROWS,
    language: { entries: { _: "rows", 1: "row" } },
    ...options,
  });
}

function open(title, content) {
  dialog.querySelector("strong").textContent = title;
  dialog.querySelector(":scope > div").replaceChildren(content);
  dialog.showModal();
}

// Conditions that hold only the row's own treatments come first, then those with one more.
function openMeasurements(table, row) {
  const { behind } = table;
  const names = (columns, at) => columns.flatMap((c) => cell(c, at).split("+")).map((name) => name.split("@")[0]);
  const own = new Set(["", ...names(table.columns, row)]);
  const treatments = behind.columns.filter((c) => ["stimuli", "inhibitors"].includes(c.title));
  const others = (at) => names(treatments, at).filter((name) => !own.has(name)).length;
  const rows = rowsOf(behind).filter((at) => behind.keys[at] === table.keys[row]);
  rows.sort((a, b) => others(a) - others(b));
  const level = behind.columns.findIndex((c) => c.title === "value");
  const value = (at) => Number(cell(behind.columns[level], at));
  const [low, high] = [Math.min, Math.max].map((end) => level < 0 ? 0 : rows.reduce((x, at) => end(x, value(at)), 0));
  const createdRow = (tr, [at]) => {
    tr.classList.toggle("direct", treatments.length > 0 && others(at) === 0);
    if (level < 0) return;
    const [from, to] = [0, value(at)].sort((a, b) => a - b).map((x) => (100 * (x - low)) / (high - low));
    tr.cells[level].classList.add("bar");
    tr.cells[level].style.background = `linear-gradient(to right, #0000 ${from}%, #bfe0f5 0 ${to}%, #0000 0)`;
  };
  const place = element("div");
  draw(place, behind, rows, [], { createdRow, pageLength: 25 });
  const title = table.columns.filter((c) => [...table.on, "link", "conditions"].includes(c.title)).map((c) => cell(c, row));
  open(`Measurements: ${title.join(", ")}`, place);
}

for (const place of document.querySelectorAll("[data-table]")) {
  const table = tables[place.dataset.table];
  const button = { title: "", data: 0, className: "open", orderable: false, searchable: false,
    render: (row) => `<button value="${row}" title="Show the measurements behind this row">data</button>` };
  const drawn = draw(place, table, rowsOf(table), table.behind ? [button] : [], {});
  place.addEventListener("click", ({ target }) => target.matches("td button") && openMeasurements(table, Number(target.value)));
  let length;
  addEventListener("beforeprint", () => { length = drawn.page.len(); drawn.page.len(Math.max(length, table.total > PRINTED_ROWS ? 50 : PRINTED_ROWS)).draw(); });
  addEventListener("afterprint", () => drawn.page.len(length).draw());
}

for (const image of document.querySelectorAll("section img")) {
  const button = element("button", { className: "enlarge", title: "Enlarge", onclick: () => open(image.alt, image.cloneNode()) });
  image.replaceWith(button);
  button.append(image);
}
addEventListener("beforeprint", () => document.querySelectorAll(".more").forEach((more) => (more.open = true)));
dialog.querySelector("button").onclick = () => dialog.close();
dialog.onclick = ({ target }) => target === dialog && dialog.close();
