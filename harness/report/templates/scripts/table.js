// Sorts and filters the table of results. Without scripts it still reads in full.
const frame = document.querySelector(".sortable");
const headings = frame ? all("th", frame) : [];
const columns = headings.map((heading) => heading.textContent);
const results = new Map(all(".sortable tbody tr").map((line) => [line.dataset.row, readRow(line)]));
const byText = new Intl.Collator("en", { numeric: true }).compare;

// A column's name as a filter spells it.
function fieldName(label) {
  return label.toLowerCase().replaceAll(" ", "_");
}

function readRow(line) {
  const fields = {};
  for (const [name, setting] of Object.entries(JSON.parse(line.dataset.settings))) {
    fields[fieldName(name)] = { value: setting === "unbounded" ? Infinity : setting, text: String(setting) };
  }
  [...line.cells].forEach((cell, at) => {
    const value = cell.dataset.order === undefined ? undefined : Number(cell.dataset.order);
    const interval = cell.querySelector("small")?.textContent;
    fields[fieldName(columns[at])] = { value, interval, text: cell.firstChild.textContent.trim() };
  });
  const shown = fields.verdict.text, verdict = shown.split(" ").pop();
  fields.verdict = { ...fields.verdict, text: verdict, shown };
  const name = fields[columns[0]].text, tag = line.querySelector("mark")?.textContent ?? "";
  const title = [name, fields.load && `at ${fields.load.text} load`, fields.engine && `on ${fields.engine.text}`];
  return { id: line.dataset.row, line, fields, name, tag, verdict, title: title.filter(Boolean).join(" ") };
}

function addSorting() {
  headings.forEach((heading, at) => {
    heading.replaceChildren(make("button", { type: "button" }, columns[at]));
    const field = fieldName(columns[at]);
    heading.onclick = () => view.set({ sort: view.get("sort") === field ? `-${field}` : field });
  });
  let shown = "";
  view.watchers.push(() => {
    if (shown === view.get("sort")) return;
    shown = view.get("sort");
    const sign = shown.startsWith("-") ? -1 : 1, field = shown.replace(/^-/, "");
    const column = columns.map(fieldName).indexOf(field), rows = [...results.values()];
    headings.forEach((heading, at) => {
      heading.ariaSort = at !== column ? null : sign > 0 ? "ascending" : "descending";
    });
    if (column >= 0) rows.sort((a, b) => compare(a.fields[field], b.fields[field], sign));
    const body = frame.querySelector("tbody");
    body.replaceChildren();  // Far quicker than taking the rows out one by one.
    body.append(...rows.map((row) => row.line));
  });
}

// A cell with no figure goes last, whichever way the rest are sorted.
function compare(a, b, sign) {
  if (a.value === undefined && b.value === undefined) return sign * byText(a.text, b.text);
  if (a.value === undefined || b.value === undefined) return a.value === undefined ? 1 : -1;
  return sign * (a.value - b.value);
}

function addFilters() {
  const rows = [...results.values()];
  const sources = Object.fromEntries(Object.keys(rows[0].fields).map((name) => [name, ""]));
  headings.forEach((heading, at) => (sources[fieldName(columns[at])] = heading.dataset.source ?? ""));
  const latency = Object.keys(sources).find((name) => sources[name].endsWith("_ms"));
  const search = make("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter", autocomplete: "off", autocapitalize: "off", spellcheck: false });
  const verdict = make("select", { ariaLabel: "Verdict", autocomplete: "off" }, new Option("any verdict", ""));
  verdict.append(...[...new Set(rows.map((row) => row.verdict))].sort().map((name) => new Option(name)));
  const count = make("output");
  const [setting] = ["core", "replicas", "load"].filter((name) => new Set(rows.map((row) => row.fields[name]?.text)).size > 1);
  const examples = [partsOf(rows[0])[0], `${latency}<500ms`, "loss=0%", setting && `${setting}>=${rows[0].fields[setting].value}`];
  const help = `Filter by name or by limits, as in ${examples.filter(Boolean).join(" or ")}. Click a row for its reason and timeline. Tick two to compare them.`;
  frame.before(make("div", { className: "filters" }, search, verdict, count, make("p", { className: "note" }, help)));

  // Each visit to the box is one step for Back.
  let typing = false;
  search.onblur = () => (typing = false);
  search.oninput = () => {
    view.set({ filter: search.value }, { passing: typing });
    typing = true;
  };
  verdict.oninput = () => view.set({ verdict: verdict.value });
  view.watchers.push(() => {
    if (search.value !== view.get("filter")) search.value = view.get("filter");
    verdict.value = view.get("verdict");
    verdict.value ||= "";
    let filter = { passes: () => true, limits: [] }, problem = "";
    try {
      filter = readFilter(search.value, rows, sources);
    } catch (error) {
      if (!(error instanceof FilterError)) throw error;
      problem = `Not filtered. ${error.message}`;
    }
    let kept = 0;
    for (const row of rows) {
      const passes = filter.passes(row) && [row.verdict, ""].includes(verdict.value);
      if (row.line.hidden === passes) row.line.hidden = !passes;
      kept += passes;
    }
    const limits = filter.limits.length ? `, with ${filter.limits.join(" and ")}` : "";
    search.ariaInvalid = String(Boolean(problem));
    count.value = problem || `${kept.toLocaleString("en")} of ${rows.length.toLocaleString("en")} rows${limits}`;
  });
}

if (frame) {
  addSorting();
  addFilters();
}
