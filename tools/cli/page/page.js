// The page of `dimly model --html`. model_page.cpp writes its data, in which lists refer to one
// another by place. All that comes from the model goes into text nodes, and never into markup.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

const ROLES = ["input", "constant", "computed"];
const STATUSES = ["resolved", "data", "unresolved", "unreached"];
/** More rows than this at a time would make typing slow. */
const PAGE = 250;

const sizes = data.sizes.map(([formula, text]) => ({formula, text}));
const types = data.types.map(([text, dtype, dims, contents, bytes]) => ({
                               text,
                               dtype,
                               dims: dims && dims.map((at) => sizes[at]),
                               contents: contents.map((at) => sizes[at]),
                               bytes,
                             }));
const ops = data.ops.map(([name, description, rule]) => ({name, description, rule}));
const nodes = data.nodes.map(([name, op, inputs]) => ({
                               name,
                               op: ops[op],
                               inputs: inputs.filter((at) => at >= 0),
                             }));
const tensors = data.values.map(([name, scope, type, producer, role, status, loss]) => ({
                                  name,
                                  scope,
                                  type: types[type],
                                  node: nodes[producer],
                                  role: ROLES[role],
                                  status: STATUSES[status],
                                  loss,
                                }));
// An amount is a formula, and whether that has all of it.
const timeline =
    data.timeline.map(([node, flops, live]) => Object.assign(nodes[node], {flops, live}));
const opCosts = data.byOp.map(
    ([op, count, [parameters, bytes, flops, peak]]) =>
        ({op, count, parameters, bytes, flops, peak}));
// A node's work goes with its first output.
for (const tensor of tensors) {
  if (!tensor.node || tensor.node.first) continue;
  tensor.node.first = tensor;
  tensor.flops = tensor.node.flops;
}

// Formulas

function floorDivide(a, b) {
  const quotient = a / b;
  return quotient * b !== a && a < 0n !== b < 0n ? quotient - 1n : quotient;
}

const OPERATIONS = {
  "*": (a, b) => a * b,
  "//": (a, b) => (b === 0n ? null : floorDivide(a, b)),
  "%": (a, b) => (b === 0n ? null : a - b * floorDivide(a, b)),
  min: (a, b) => (a < b ? a : b),
  max: (a, b) => (a > b ? a : b),
  "==": (a, b) => a === b,
  "!=": (a, b) => a !== b,
  "<": (a, b) => a < b,
  "<=": (a, b) => a <= b,
  ">": (a, b) => a > b,
  ">=": (a, b) => a >= b,
  not: (a) => !a,
  "?": () => null,
};

/** A sum is a number, and then pairs of a factor and an earlier formula. */
function compileSum([constant, ...terms]) {
  const start = BigInt(constant);
  const factors = terms.filter((_, at) => at % 2 === 0).map(BigInt);
  return (known) => {
    let sum = start;
    for (let at = 0; at < factors.length; at++) {
      const part = known[terms[2 * at + 1]];
      if (part === null) return null;
      sum += factors[at] * part;
    }
    return sum;
  };
}

/** Gives a function of the earlier formulas' values. What is not known is null. */
function compile([kind, ...operands]) {
  if (kind === "+") return compileSum(operands);
  if (kind === "symbol")
    return (known, given) => (given.has(operands[0]) ? given.get(operands[0]) : null);
  return (known) => {
    const parts = operands.map((at) => known[at]);
    const connects = kind === "and" || kind === "or";
    if (connects && parts.includes(kind === "or")) return kind === "or";
    if (parts.includes(null)) return null;
    return connects ? kind === "and" : OPERATIONS[kind](...parts);
  };
}

const program = data.formulas.map(compile);

function evaluate(given, count = program.length) {
  const known = [];
  for (let at = 0; at < count; at++) known.push(program[at](known, given));
  return known;
}

/** The size in each field, and the value of each formula at those. */
const chosen = new Map();
let values = [];

// Text

const COUNT = {
  base: 1000,
  units: ["", " k", " M", " G", " T", " P", " E"]
};
const BYTES = {
  base: 1024,
  units: [" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB"]
};

function rounded(number, {base, units}) {
  let scaled = Number(number);
  let unit = 0;
  for (; scaled >= base - 0.5 && unit + 1 < units.length; unit++) scaled /= base;
  const decimals = unit === 0 || scaled >= 99.95 ? 0 : scaled >= 9.995 ? 1 : 2;
  return scaled.toFixed(decimals) + units[unit];
}

function numberText(number, isComplete, units) {
  if (number === null || number < 0n || (!isComplete && number === 0n)) return "?";
  return (isComplete ? "" : "≥ ") + rounded(number, units);
}

const amountText = ([formula, isComplete], units) => numberText(values[formula], isComplete, units);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const listText = (type, show) => `${type.dtype}[${type.dims.map(show).join(",")}]`;
const formulaText = (type) => (type.dims ? listText(type, (size) => size.text) : type.text);
const sizeText = ({formula, text}) => (values[formula] === null ? text : values[formula]);
const shapeText = (type) => (type.dims ? listText(type, sizeText) : type.text);

// Elements

const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const span = (text, className = "") => element("span", {className}, text);
const link = (text, onclick) => element("button", {className: "link", onclick}, text);

function fillList(id, items, make) {
  byId(id).hidden = items.length === 0;
  const rows = items.slice(0, PAGE).map((item) => element("li", {}, ...make(item)));
  if (items.length > PAGE)
    rows.push(element("li", {}, span(`and ${items.length - PAGE} more`, "faint")));
  byId(id).querySelector("ul").replaceChildren(...rows);
}

// Sizes

const isBroken = ([formula]) => values[formula] === false;

/**
 * Starts a batch at 1 and a length at something usual, then moves single sizes while that helps.
 */
function chooseSizes() {
  const candidates = [64, 1, 128, 224, 256, 32, 16, 8, 4, 2, 512, 1024, 16000].map(BigInt);
  const lines = [...data.constraints, ...data.assumptions];
  const needed = lines.reduce((most, [formula]) => Math.max(most, formula + 1), 0);
  const faults = (given) => {
    const known = evaluate(given, needed);
    return lines.filter(([formula]) => known[formula] === false).length;
  };
  const leading = data.inputs.flatMap((at) => (tensors[at].type.dims || []).slice(0, 1));
  const batches = new Set(leading.map((size) => size.text));
  for (const [name, start] of data.symbols) {
    chosen.set(name, start !== null ? BigInt(start) : batches.has(name) ? 1n : candidates[0]);
  }
  const free = data.symbols.filter(([, start]) => start === null).map(([name]) => name);
  const lengths = free.filter((name) => !batches.has(name));
  let fewest = faults(chosen);
  for (const names of [lengths, ...free.slice(0, PAGE).map((name) => [name])]) {
    for (const size of fewest === 0 ? [] : candidates) {
      const count = faults(new Map([...chosen, ...names.map((name) => [name, size])]));
      if (count < fewest) names.forEach((name) => chosen.set(name, size));
      fewest = Math.min(fewest, count);
    }
  }
}

/** A name such as `s77` says nothing, so its field tells where it stands. */
function hintFor(name) {
  const axisIn = ({type}) => (type.dims || []).findIndex((size) => size.text === name);
  const input = data.inputs.map((at) => tensors[at]).find((tensor) => axisIn(tensor) >= 0);
  if (!data.hasNumberedSymbols || !input) return "";
  const title = `${input.name}[${axisIn(input)}]`;
  return element("small", {title}, title);
}

function field(name) {
  const input = element("input", {name, inputMode: "numeric", value: chosen.get(name)});
  input.oninput = () => {
    const text = input.value.trim();
    const isSize = /^\d{1,18}$/.test(text);
    input.setAttribute("aria-invalid", !isSize && text !== "");
    chosen.set(name, isSize ? BigInt(text) : null);
    update();
  };
  return element("label", {}, name, hintFor(name), input);
}

function addFields() {
  chooseSizes();
  byId("fields").append(...data.symbols.map(([name]) => field(name)));
  const others = data.dataSizes;
  others.forEach((name) => chosen.set(name, 1n));
  const box = byId("data-sizes");
  box.hidden = others.length === 0;
  box.querySelector("summary").append(
      `Sizes that depend on data (${others.length}), each 1 until you set it`);
  box.querySelector(".fields").append(...others.map(field));
}

function verdict() {
  if (data.problems.some(([isError]) => isError))
    return ["bad", "The model has errors; see its problems"];
  const broken = data.constraints.find(isBroken);
  if (broken) return ["bad", `Not valid: ${broken[1]} does not hold`];
  const doubted = data.assumptions.find(isBroken);
  if (doubted) return ["doubt", `Cannot tell: the assumption ${doubted[1]} is false`];
  if (data.symbols.some(([name]) => chosen.get(name) === null))
    return ["faint", "Give each size a whole number"];
  return data.isComplete ? ["good", "These sizes are valid"] :
                           ["doubt", "Valid, as far as the model is resolved"];
}

function showConditions(id, failure) {
  fillList(id, data[id], ([formula, text]) => {
    const truth = values[formula];
    return [
      truth === null ? span("· ", "faint") :
          truth      ? span("✓ ", "good") :
                       span("✗ ", failure),
      text
    ];
  });
}

function showPorts(id) {
  fillList(id, data[id], (at) => {
    const {name, type} = tensors[at];
    const [general, here] = [formulaText(type), shapeText(type)];
    const numbers = general === here ? "" : `  ${here.slice(type.dtype.length)}`;
    return [link(name, () => reveal(tensors[at])), `  ${general}`, span(numbers, "faint")];
  });
}

// Cost

function showCost() {
  const labels = ["Parameters", "Parameter bytes", "FLOPs", "Peak of live tensors"];
  const cards = data.total.map((amount, at) => {
    const text = amountText(amount, at % 2 === 0 ? COUNT : BYTES);
    const title = values[amount[0]] === null ? "" : values[amount[0]].toLocaleString("en");
    return element(
        "div", {className: "card"}, span(labels[at], "faint"), element("strong", {title}, text));
  });
  byId("totals").replaceChildren(...cards);

  const valueOf = ([formula]) => Number(values[formula]);
  const counts = (amount) => !amount[1] || valueOf(amount) !== 0;
  const shown = opCosts.filter(({parameters, flops}) => counts(parameters) || counts(flops));
  shown.sort((a, b) => valueOf(b.flops) - valueOf(a.flops) || valueOf(b.bytes) - valueOf(a.bytes));
  const rows = shown.map(({op, count, parameters, flops, peak}) => {
    const amounts =
        [amountText(flops, COUNT), amountText(parameters, COUNT), amountText(peak, BYTES)];
    return element("tr", {}, ...[op, ...amounts, count].map((text) => element("td", {}, text)));
  });
  byId("by-op").replaceChildren(...rows);
}

/**
 * The plot has at most 500 columns. Each is the place of the highest node among those it covers.
 */
let columns = [];
let highest = 0;
const liveAt = (place) => Math.max(Number(values[timeline[place].live[0]]), 0);
const hasPlot = () => timeline.length > 0 && values[data.total[3][0]] !== null;

function showPlot() {
  const count = hasPlot() ? Math.min(timeline.length, 500) : 0;
  columns = [];
  for (let place = 0; count > 0 && place < timeline.length; place++) {
    const column = Math.floor((place * count) / timeline.length);
    if (column === columns.length || liveAt(place) > liveAt(columns[column]))
      columns[column] = place;
  }
  const heights = columns.map(liveAt);
  const top = Math.max(...heights, 1);
  highest = Math.max(heights.indexOf(top), 0);
  const steps =
      heights.map((height, at) => `V${100 - (100 * height) / top}H${(1000 * (at + 1)) / count}`);
  byId("plot-area").setAttribute("d", `M0 100${steps.join("")}V100`);
  markColumn(highest);
}

function markColumn(column) {
  byId("plot-mark").style.display = hasPlot() ? "" : "none";
  if (!hasPlot()) {
    byId("plot-note").textContent =
        timeline.length > 0 ? "The plot needs every size." : "There are no nodes.";
    return;
  }
  const node = timeline[columns[column]];
  const place = `node ${columns[column] + 1} of ${timeline.length}, ${node.name} (${node.op.name})`;
  byId("plot-note").textContent =
      `${column === highest ? "Peak: " : ""}${amountText(node.live, BYTES)} at ${place}`;
  for (const end of ["x1", "x2"])
    byId("plot-mark").setAttribute(end, (1000 * (column + 0.5)) / columns.length);
}

function watchPlot() {
  const plot = byId("plot");
  const columnOf = (event) => {
    const {left, width} = plot.getBoundingClientRect();
    const column = Math.floor(((event.clientX - left) / width) * columns.length);
    return Math.max(0, Math.min(column, columns.length - 1));
  };
  plot.onpointermove = (event) => markColumn(columnOf(event));
  plot.onpointerleave = () => markColumn(highest);
  plot.onclick = (event) => {
    const tensor = hasPlot() && timeline[columns[columnOf(event)]].first;
    if (tensor) reveal(tensor);
  };
}

// Explanations, in the words of `--explain`

const tensorLink = (tensor) => link(tensor.name, () => reveal(tensor));

function sourceOf(tensor) {
  if (tensor.node) return `node '${tensor.node.name}' (${tensor.node.op.name})`;
  return `the ${tensor.role} '${tensor.name}'`;
}

function firstWith(tensor, size) {
  const hasIt = ({type}) => [...(type.dims || []), ...type.contents].includes(size);
  for (let first = tensor;;) {
    const earlier = first.node && first.node.inputs.map((at) => tensors[at]).find(hasIt);
    if (!earlier) return first;
    first = earlier;
  }
}

function explanationOf(tensor) {
  const {name, type, node, status} = tensor;
  if (tensor.loss) return [tensor.loss];
  const parts = [`${name}: ${type.text}`];
  if (status === "unreached") return [...parts, `\n  lies in '${tensor.scope}', which never runs`];
  if (!node) return [...parts, `\n  is ${sourceOf(tensor)}`];
  parts.push(`\n  comes from node '${node.name}', ${node.op.description}`);
  for (const input of node.inputs.slice(0, PAGE).map((at) => tensors[at])) {
    parts.push("\n    input ", tensorLink(input), `: ${input.type.text}`);
  }
  if (node.op.rule) parts.push(`\n    rule at ${node.op.rule}`);
  if (status === "unresolved") return [...parts, "\n  is not resolved; --explain tells why"];
  (type.dims || []).forEach((size, axis) => {
    const first = firstWith(tensor, size);
    parts.push(
        `\n  size ${axis}, ${size.text}, first appears at `,
        link(sourceOf(first), () => reveal(first)));
  });
  return parts;
}

// The table of tensors

/** Exporters divide names by slashes, and parameters' names by dots. */
function pathOf({scope, name}) {
  const own = name.includes("/") ? name.match(/\/*[^/]+\/+|.+/g) : name.match(/[^.]+\.|.+/g);
  const path = [...(scope ? [`${scope}: `] : []), ...(own || [name])];
  const deepest = 24;
  return [
    ...path.slice(0, deepest), ...(path.length > deepest ? [path.slice(deepest).join("")] : [])
  ];
}

const kindOf = (tensor) => (tensor.node ? tensor.node.op.name : tensor.role);
const newScope = (label) => ({label, items: [], inner: new Map(), members: []});

function buildScopes() {
  const top = newScope("");
  const order = {input: 0, computed: 1, constant: 2};
  for (const tensor of [...tensors].sort((a, b) => order[a.role] - order[b.role])) {
    const path = pathOf(tensor);
    tensor.label = path.pop();
    tensor.text =
        [tensor.scope, tensor.name, kindOf(tensor), tensor.type.text].join(" ").toLowerCase();
    let scope = top;
    for (const label of path) {
      if (!scope.inner.has(label)) {
        scope.inner.set(label, newScope(label));
        scope.items.push(scope.inner.get(label));
      }
      scope = scope.inner.get(label);
      scope.members.push(tensor);
    }
    scope.items.push(tensor);
  }
  return top.items.map(withoutLoneScopes);
}

/** A scope with one item becomes part of that item's label. */
function withoutLoneScopes(item) {
  if (!item.items) return item;
  item.items = item.items.map(withoutLoneScopes);
  // What holds most of the model would otherwise be the one row to start from.
  item.isOpen = tensors.length <= 40 || item.members.length > tensors.length / 2;
  return item.items.length > 1 ?
      item :
      Object.assign(item.items[0], {label: item.label + item.items[0].label});
}

const tree = buildScopes();
let rowLimit = PAGE;
/** For each row that is shown, a function that fills in its numbers. */
let refreshers = [];

function visibleRows() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length > 0) {
    const found = tensors.filter(({text}) => words.every((word) => text.includes(word)));
    const isNamed = (tensor) => tensor.name === byId("search").value;
    const ordered = [...found.filter(isNamed), ...found.filter((tensor) => !isNamed(tensor))];
    return ordered.map(
        (item) => ({item, depth: 0, label: (item.scope ? `${item.scope}: ` : "") + item.name}));
  }
  const rowsOf = (items, depth) => items.flatMap(
      (item) =>
          [{item, depth, label: item.label},
           ...(item.items && item.isOpen ? rowsOf(item.items, depth + 1) : [])]);
  return rowsOf(tree, 0);
}

function flopsText(members) {
  let [sum, isComplete] = [0n, true];
  for (const tensor of members) {
    if (!tensor.flops) continue;
    const [formula, hasAll] = tensor.flops;
    sum += values[formula] || 0n;
    isComplete = isComplete && hasAll && values[formula] !== null;
  }
  return isComplete && sum === 0n ? "" : numberText(sum, isComplete, COUNT);
}

function rowOf({item, depth, label}) {
  const kind = item.items ? counted(item.members.length, "tensor") : kindOf(item);
  const [type, bytes, flops] =
      [span("", item.status === "unresolved" ? "bad" : ""), span(""), span("")];
  const row = element(
      "button", {className: item.items ? "row scope" : "row tensor"}, span(label), span(kind), type,
      bytes, flops);
  row.style.setProperty("--depth", depth);
  row.setAttribute("aria-expanded", Boolean(item.isOpen));
  row.onclick = () => {
    item.isOpen = !item.isOpen;
    showTensors(item);
  };
  refreshers.push(() => {
    flops.textContent = flopsText(item.members || [item]);
    if (item.items) return;
    type.textContent = item.status === "unreached" ? "never computed" : shapeText(item.type);
    bytes.textContent = numberText(values[item.type.bytes], true, BYTES);
  });
  item.row = row;
  return item.isOpen && !item.items ?
      [row, element("pre", {className: "explanation"}, ...explanationOf(item))] :
      [row];
}

function showTensors(focused) {
  const rows = visibleRows();
  refreshers = [];
  const shown = rows.slice(0, rowLimit).flatMap(rowOf);
  if (rows.length > rowLimit) {
    const more = link(`Show more of the ${rows.length - rowLimit} other rows`, () => {
      rowLimit += PAGE;
      showTensors(rows[rowLimit - PAGE].item);
    });
    more.classList.add("more");
    shown.push(more);
  }
  if (rows.length === 0) shown.push(element("p", {className: "faint"}, "No tensor matches."));
  byId("tensors").replaceChildren(...shown);
  refreshers.forEach((refresh) => refresh());
  if (focused && focused.row) focused.row.focus({preventScroll: true});
}

function reveal(tensor) {
  byId("search").value = tensor.name;
  tensor.isOpen = true;
  showTensors(tensor);
  if (tensor.row) tensor.row.scrollIntoView({block: "center"});
}

// The whole

function update() {
  values = evaluate(chosen);
  const [className, textContent] = verdict();
  Object.assign(byId("verdict"), {className, textContent});
  showConditions("constraints", "bad");
  showConditions("assumptions", "doubt");
  showPorts("inputs");
  showPorts("outputs");
  showCost();
  showPlot();
  refreshers.forEach((refresh) => refresh());
}

function start() {
  document.title = byId("title").textContent = data.file;
  byId("summary").textContent = `${counted(nodes.length, "node")}; ${data.resolved}`;
  fillList("problems", data.problems, ([isError, text]) => [span(text, isError ? "bad" : "")]);
  fillList("uncounted", data.uncounted, (text) => [text]);
  for (const [name, text] of [["FLOPs", data.flopsText], ["Peak bytes", data.peakText]]) {
    byId("formulas").querySelector("dl").append(element("dt", {}, name), element("dd", {}, text));
  }
  byId("search").oninput = () => {
    rowLimit = PAGE;
    showTensors();
  };
  addFields();
  watchPlot();
  update();
  showTensors();
}

start();
