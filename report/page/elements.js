// Building elements, and writing numbers. A string always becomes text, never markup.

// Children may be nested in arrays; null and false are left out.
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name, value);
    } else {
      element.setAttribute(name, value);
    }
  }
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== undefined && child !== false) {
      element.append(child);
    }
  }
  return element;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const note = (text) => html("p", { class: "note" }, text);
const trouble = (reason) => html("p", { class: "trouble" }, `Left out: ${reason}`);
const dot = (color) => html("span", { class: "dot", style: `background: ${color}` });
const clipped = (text, kind = "") => html("div", { class: `clip ${kind}`, title: text }, text);
const paletteColor = (index) => `var(--c${index % 8})`;

function card(title, extras, ...body) {
  return html("div", { class: "card" }, html("header", {}, html("h3", {}, title), extras), body);
}

function wide(element) {
  element.classList.add("wide");
  return element;
}

// Columns from `firstNumber` on are aligned right.
function table(headings, rows, firstNumber = Infinity) {
  const line = (tag, cells) =>
    html("tr", {}, cells.map((cell, i) => html(tag, i < firstNumber ? {} : { class: "number" }, cell)));
  return html("div", { class: "scroll" }, html("table", {}, line("th", headings), rows.map((row) => line("td", row))));
}

// Each row has an element for its label, a text, and parts: [share of the width, colour].
function bars(rows) {
  const part = ([share, color]) => html("span", { style: `width: ${100 * share}%; background: ${color}` });
  return html("div", { class: "bars" }, rows.map((row) => [
    row.label,
    html("div", { class: "bar" }, row.parts.map(part)),
    html("div", { class: "number" }, row.text),
  ]));
}

const sum = (values) => values.reduce((total, value) => total + value, 0);
const whole = (value) => Math.round(value).toLocaleString("en-US");
const counted = (count, noun, plural = `${noun}s`) => `${whole(count)} ${count === 1 ? noun : plural}`;
const percent = (share, digits = 1) => (share === null ? "NaN" : `${(100 * share).toFixed(digits)}%`);

// A value that was not finite arrives as null.
function number(value, digits = 4) {
  if (value === null) {
    return "NaN";
  }
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-3 || size >= 1e7)) {
    return Number(value.toPrecision(digits)).toExponential().replace("e+", "e");
  }
  return size >= 1000 ? whole(value) : String(Number(value.toPrecision(digits)));
}

function abbreviated(value) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(value, 1)) / 3));
  return number(value / 1000 ** power, 3) + ["", "k", "M", "G", "T"][power];
}

function duration(seconds) {
  const rounded = Math.round(seconds);
  if (rounded < 60) {
    return `${seconds.toFixed(1)} s`;
  }
  return rounded < 3600
    ? `${Math.floor(rounded / 60)} min ${rounded % 60} s`
    : `${Math.floor(rounded / 3600)} h ${Math.floor(rounded / 60) % 60} min`;
}
