// Reads a filter such as `10/50/* p99<500ms backed`.
// A row is {name, verdict, fields}, and a field is {value, text}.

// By the ending of a column's name in summary.csv. The first unit is that of a bare number.
const UNITS = {
  _ms: { ms: 1, s: 1000, min: 60000, h: 3600000 },
  _rate: { "%": 0.01 },
  _mib: { mib: 1, mb: 1, kib: 1 / 1024, kb: 1 / 1024, gib: 1024, gb: 1024 },
  "": { "": 1, x: 1, "×": 1, "/s": 1 },
};
const TESTS = {
  "<": (a, b) => a < b,
  "≤": (a, b) => a <= b,
  ">": (a, b) => a > b,
  "≥": (a, b) => a >= b,
  "=": (a, b) => a === b,
  "≠": (a, b) => a !== b,
};
const SPELLINGS = { "<=": "≤", ">=": "≥", "!=": "≠", "==": "=" };
const FIGURE = /^(\d+(?:,\d{3})*(?:\.\d*)?|\.\d+)(\D*)$/;

class FilterError extends Error {}

// `sources` gives each field's column in summary.csv. Returns a test, and its limits in words.
function readFilter(text, rows, sources) {
  const terms = text.toLowerCase()
    .replace(/[<>!=]=/g, (sign) => SPELLINGS[sign])
    .replace(/\s*([<≤>≥=≠])\s*/g, "$1")
    .replace(/(\d)\s+(%|ms|s|min|h|[kmg]i?b)(?=$|[\s,])/g, "$1$2")
    .split(/,?\s+|,$/).filter((term) => term && term !== "and");
  const pools = [], others = [], limits = [];
  for (const term of terms) {
    const limit = term.match(/^(.*?)([<≤>≥=≠])(.*)$/)?.slice(1);
    const read = limit ?? bareLimit(term, sources);
    if (limit && !Object.hasOwn(sources, limit[0]) && rows.some((row) => partsOf(row).includes(term))) {
      others.push((row) => partsOf(row).includes(term));
    } else if (read) {
      others.push(limitTest(...read, sources));
      limits.push(read.join(" "));
    } else if (/^[\w*-]*\/[^/]*(\/[^/]*)?$|^[\d*]+$/.test(term)) {
      pools.push(poolTest(term, rows));
    } else {
      others.push((row) => hasWord(row, term));
    }
  }
  const named = (row) => !pools.length || pools.some((test) => test(row));
  return { passes: (row) => named(row) && others.every((test) => test(row)), limits };
}

function hasWord(row, word) {
  const words = [row.name, row.tag, row.verdict, row.fields.policy?.text, row.fields.engine?.text];
  return words.join(" ").toLowerCase().includes(word);
}

// A name such as `async=10/50/200 (prestarted), db=4` has the parts async=10/50/200 and db=4.
function partsOf(row) {
  return row.name.toLowerCase().split(", ").map((part) => part.split(" ")[0]);
}

// A whole name is that pool alone. Otherwise each number given has to be the whole of its part.
function poolTest(term, rows) {
  const labels = (row) => partsOf(row).map((part) => part.split("=").pop());
  if (term.includes("/") && rows.some((row) => labels(row).includes(term))) return (row) => labels(row).includes(term);
  const wanted = term.split(/[/:]/);
  return (row) => labels(row).some((label) => {
    const parts = label.split(/[/:]/);
    parts[3] ??= "abort";
    const fits = (part, at) => (/^\d+$/.test(part) ? parts[at] === part : parts[at]?.startsWith(part));
    return wanted.every((part, at) => part === "*" || fits(part, at));
  });
}

// `0%` or `500ms` alone is a limit on the first column in that unit.
function bareLimit(term, sources) {
  const unit = term.match(FIGURE)?.[2];
  const field = unit && Object.keys(sources).find((name) => Object.hasOwn(unitsOf(sources[name]), unit));
  return field ? [field, "≤", term] : null;
}

function unitsOf(source) {
  return UNITS[Object.keys(UNITS).find((ending) => source.endsWith(ending))];
}

function limitTest(field, sign, figure, sources) {
  if (!Object.hasOwn(sources, field)) {
    throw new FilterError(`There is no column “${field}”. Use ${Object.keys(sources).join(", ")}.`);
  }
  if (["pool", "setup", "verdict", "policy", "engine"].includes(field)) {
    if (!"=≠".includes(sign)) throw new FilterError(`${field} is text. Write ${field}=${figure}.`);
    return (row) => TESTS[sign](row.fields[field].text.toLowerCase(), figure);
  }
  const units = unitsOf(sources[field]), usual = Object.keys(units)[0];
  const [, number, unit] = figure.match(FIGURE) ?? [];
  const bound = figure === "unbounded" ? Infinity : number?.replaceAll(",", "") * units[unit || usual];
  if (Number.isNaN(bound)) throw new FilterError(`Give ${field} a figure, as in ${field}${sign}20${usual}.`);
  return (row) => {
    const { value, text } = row.fields[field];
    if (value === undefined) return false;
    // A figure that reads the same as the limit is equal to it, whatever its hidden digits.
    const same = text.toLowerCase().replace(/[\s,≈≥]/g, "") === number?.replaceAll(",", "") + (unit || usual);
    return TESTS[sign](same ? bound : value, bound);
  };
}
