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
    const read = limit && !rows.some((row) => hasWord(row, term)) ? limit : bareLimit(term, sources);
    if (read) {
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

// A whole name is that pool alone. Otherwise each number given has to be the whole of its part.
function poolTest(term, rows) {
  const label = (row) => row.name.toLowerCase().split(" ")[0];
  if (rows.some((row) => label(row) === term)) return (row) => label(row) === term;
  const wanted = term.split(/[/:]/);
  return (row) => {
    const parts = label(row).split(/[/:]/);
    parts[3] ??= row.fields.policy.text;
    const fits = (part, at) => (/^\d+$/.test(part) ? parts[at] === part : parts[at]?.startsWith(part));
    return wanted.every((part, at) => part === "*" || fits(part, at));
  };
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
  if (["pool", "verdict", "policy", "engine"].includes(field)) {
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
