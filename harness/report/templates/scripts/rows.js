// Opens the page of one row, or of two side by side.
const dialog = document.getElementById("rows");
const chooser = dialog.querySelector("select");
const roomy = matchMedia("(min-width: 64rem)");
const packs = new Map(all("#packs > *").flatMap((pack) => pack.dataset.rows.split(" ").map((id) => [id, pack])));
const unpacked = new Map();
let shownRows = "", opener = null;

const openIds = () => [...new Set([view.get("row"), view.get("with")])].filter((id) => packs.has(id));

async function pageOf(id) {
  const pack = packs.get(id);
  if (!unpacked.has(pack)) {
    const bytes = Uint8Array.from(atob(pack.dataset.pack), (letter) => letter.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    unpacked.set(pack, new Response(stream).text().then((innerHTML) => make("template", { innerHTML })));
  }
  return (await unpacked.get(pack)).content.querySelector(`[data-page="${id}"]`).cloneNode(true);
}

function sideBySide(ids, pages) {
  const rows = ids.map((id) => results.get(id));
  const cell = (field) => make("td", { className: "number" }, field.shown ?? field.text, make("small", {}, field.interval ?? ""));
  const lines = columns.slice(1).map((name) => {
    const fields = rows.map((row) => row.fields[fieldName(name)]);
    const className = fields[0].text === fields[1].text ? "" : "differs";
    return make("tr", { className }, make("td", {}, name), ...fields.map(cell));
  });
  const head = make("tr", {}, make("th"), ...rows.map((row) => make("th", { className: "number" }, row.title)));
  const table = make("table", {}, make("thead", {}, head), make("tbody", {}, ...lines));
  const overlaid = all(".overlays", pages[0]).flatMap((figure) => {
    const other = pages[1].querySelector(`.overlays[data-chart="${figure.dataset.chart}"]`);
    if (!other) return [];
    figure.remove();
    other.remove();
    return overlay([figure, other], rows.map((row) => row.title));
  });
  return [
    make("h2", {}, `${rows[0].title} against ${rows[1].title}`),
    make("div", { className: "sheet scrolls" }, table),
    ...overlaid,
    make("div", { className: "pair" }, ...pages),
  ];
}

async function showRows() {
  const ids = openIds(), wanted = ids.join();
  for (const row of results.values()) row.tick.checked = ids.includes(row.id);
  if (wanted === shownRows) return;
  shownRows = wanted;
  const pages = await Promise.all(ids.map(pageOf));
  if (wanted !== shownRows) return;  // A later click has overtaken this one.
  for (const mark of all(".picked")) mark.classList.remove("picked");
  for (const mark of ids.flatMap((id) => all(`[data-row="${id}"]`))) mark.classList.add("picked");
  dialog.classList.toggle("comparing", ids.length > 1);
  requestAnimationFrame(() => setTimeout(makeRoom));  // After the rows show: it can be slow.
  if (!ids.length) return closeRows();
  dialog.querySelector(".shown").replaceChildren(...(ids.length > 1 ? sideBySide(ids, pages) : pages));
  chooser.value = ids[1] ?? "";
  if (!dialog.open) openDialog();
  dialog.scrollTop = 0;
  watchOverflow(dialog);
}

function openDialog() {
  roomy.matches ? dialog.show() : dialog.showModal();
  // Beside the report, a reader who is ticking rows goes on ticking.
  if (roomy.matches && opener?.matches("input")) return opener.focus({ preventScroll: true });
  Object.assign(dialog.querySelector("h2"), { tabIndex: -1 }).focus({ preventScroll: true });
}

function closeRows() {
  dialog.close();
  opener?.focus({ preventScroll: true });
}

// The report narrows beside the open rows, and what was clicked should stay where it was.
function makeRoom() {
  const before = opener?.getBoundingClientRect().top;
  document.body.dataset.open = openIds().length;
  if (opener) scrollBy(0, opener.getBoundingClientRect().top - before);
}

function tick(row) {
  const others = openIds().filter((id) => id !== row.id);
  const [first = "", second = ""] = row.tick.checked ? [...others.slice(0, 1), row.id] : others;
  opener = row.tick;
  view.set({ row: first, with: second });
}

for (const row of results.values()) {
  row.tick = make("input", { type: "checkbox", autocomplete: "off", ariaLabel: `Compare ${row.title}`, onchange: () => tick(row) });
  row.line.cells[0].prepend(row.tick);
}
chooser.append(new Option("no other row", ""));
for (const row of results.values()) chooser.add(new Option(row.title + (row.tag && ` (${row.tag})`), row.id));
chooser.parentElement.hidden = !results.size;
chooser.onchange = () => view.set({ with: chooser.value });

const close = () => view.set({ row: "", with: "" });
dialog.querySelector("button").onclick = close;
dialog.oncancel = close;
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && dialog.open && !event.target.matches("[type=search]")) close();
});
addEventListener("click", (event) => {
  const mark = event.target.closest("[data-row]");
  const elsewhere = event.ctrlKey || event.metaKey || event.target.matches("input");
  if (!mark || elsewhere || !packs.has(mark.dataset.row)) return;
  if (mark.matches("tr") && !getSelection().isCollapsed) return;  // Text is being selected.
  event.preventDefault();
  if (!dialog.contains(mark)) opener = mark.querySelector("a") ?? mark;
  view.set({ row: mark.dataset.row, with: "" });
});
view.watchers.push(showRows);
