// A line chart over iterations, which follows its element's width.
//
// A series has a label, a color and points, and may be `marked` (a dot at each point), `faint`,
// or `noisy` (drawn pale, under its running mean).

const CHART_MARGIN = { top: 8, right: 16, bottom: 22, left: 50 };

// Round values between `low` and `high`, about `count` of them.
function roundTicks(low, high, count, leastStep = 0) {
  const rough = (high - low) / count;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = Math.max(leastStep, unit * [1, 2, 5, 10].find((factor) => factor * 1.3 >= rough / unit));
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) => (first + i) * step + 0);
}

function logTicks(low, high) {
  const decades = Math.log10(high / low);
  if (decades < 1) {
    return roundTicks(low, high, 5);
  }
  const powers = roundTicks(Math.floor(Math.log10(low)), Math.log10(high), 6, 1);
  const factors = decades < 2.5 ? [1, 2, 5] : [1];
  return powers.flatMap((power) => factors.map((factor) => factor * 10 ** power))
    .filter((tick) => tick >= low && tick <= high);
}

// Returns its ticks, and `share`, which maps a value to a height from 0 to 1.
function valueAxis(values, { log, fromZero, ceiling = Infinity }) {
  const warp = log ? Math.log10 : (value) => value;
  const least = values.reduce((a, b) => Math.min(a, b));
  const most = values.reduce((a, b) => Math.max(a, b));
  const span = warp(most) - warp(least);
  const flat = span <= 1e-5 * Math.abs(warp(most));
  const margin = flat ? 0.1 * Math.abs(warp(most)) || 1 : 0.06 * span;
  let low = warp(least) - margin;
  let high = warp(most) + margin;
  if (!log) {
    low = least >= 0 && (fromZero || low < 0.2 * most) ? 0 : low;
    high = Math.min(high, Math.max(ceiling, most));
  }
  return {
    ticks: log ? logTicks(10 ** low, 10 ** high) : roundTicks(low, high, 5),
    share: (value) => (warp(value) - low) / (high - low),
  };
}

// The window is centred, and narrows towards the ends, so the mean neither lags nor bends there.
function runningMean(points) {
  const reach = Math.floor(points.length / 60);
  return points.map(([iteration, value], i) => {
    const half = Math.min(reach, Math.floor(i / 3));
    const near = points.slice(i - half, i + half + 1).map((point) => point[1]).filter((v) => v !== null);
    return [iteration, value === null ? null : sum(near) / near.length];
  });
}

function drawSeries(series, x, y, isShown) {
  const line = (points, width, opacity) => {
    const joined = (i) => i > 0 && isShown(points[i - 1][1]);
    const steps = points.map(([iteration, value], i) =>
      isShown(value) ? `${joined(i) ? "L" : "M"}${x(iteration).toFixed(1)} ${y(value).toFixed(1)}h0` : "");
    return svg("path", { d: steps.join(""), stroke: series.color, "stroke-width": width, opacity });
  };
  const mark = ([iteration, value]) => isShown(value) && svg("circle", {
    cx: x(iteration), cy: y(value), r: 3, fill: series.color,
  });
  const count = series.points.length;
  return [
    series.noisy && !series.faint && line(series.points, 1, 0.25),
    line(series.noisy ? runningMean(series.points) : series.points, series.faint ? 1.25 : 2, series.faint ? 0.5 : 1),
    ((series.marked && count <= 40) || count === 1) && series.points.map(mark),
  ];
}

function nearestPoint(points, iteration) {
  return points.reduce((a, b) => (Math.abs(b[0] - iteration) < Math.abs(a[0] - iteration) ? b : a));
}

function showValuesUnderPointer(holder, allSeries, x, iterationAt, format) {
  const cursor = svg("line", { class: "cursor", y1: CHART_MARGIN.top, y2: holder.clientHeight - CHART_MARGIN.bottom });
  const tip = html("div", { class: "tip" });
  holder.onpointerleave = () => [cursor, tip].forEach((element) => element.remove());
  holder.onpointermove = (event) => {
    const wanted = iterationAt(event.clientX - holder.getBoundingClientRect().left);
    const points = allSeries.map((series) => nearestPoint(series.points, wanted));
    const [iteration] = nearestPoint(points, wanted);
    tip.replaceChildren(note(`iteration ${whole(iteration)}`), ...points.map(([at, value], i) =>
      html("div", {}, dot(allSeries[i].color), allSeries[i].label, at !== iteration && ` at ${whole(at)}`,
        html("b", {}, format(value)))));
    holder.append(tip);
    holder.firstChild.append(fill(cursor, { x1: x(iteration), x2: x(iteration) }, []));
    const fitsRight = x(iteration) + 12 + tip.offsetWidth < holder.clientWidth;
    tip.style.left = `${fitsRight ? x(iteration) + 12 : Math.max(0, x(iteration) - 12 - tip.offsetWidth)}px`;
  };
}

// Options: `first` and `last` iterations, `format` and `formatTick`, and those of valueAxis.
function drawChart(holder, allSeries, options) {
  const { clientWidth: width, clientHeight: height } = holder;
  const { top, right, bottom, left } = CHART_MARGIN;
  const isShown = (value) => value !== null && (!options.log || value > 0);
  const values = allSeries.flatMap((series) => series.points.map((point) => point[1])).filter(isShown);
  if (values.length === 0) {
    holder.replaceChildren(note("No value was finite."));
    return;
  }
  const { first, last } = options;
  const axis = valueAxis(values, options);
  const x = (iteration) => left + ((width - left - right) * (iteration - first)) / (last - first);
  const y = (value) => height - bottom - (height - top - bottom) * axis.share(value);
  holder.replaceChildren(svg("svg", { width, height, role: "img", "aria-label": options.title },
    axis.ticks.map((tick) => [
      svg("line", { class: "rule", x1: left, x2: width - right, y1: y(tick), y2: y(tick) }),
      svg("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, options.formatTick(tick)),
    ]),
    roundTicks(first, last, Math.max(3, width / 100), 1).map((tick) =>
      svg("text", { x: x(tick), y: height - 4, "text-anchor": "middle" }, last < 1e4 ? whole(tick) : abbreviated(tick))),
    allSeries.map((series) => drawSeries(series, x, y, isShown))));
  const iterationAt = (pixel) => first + ((pixel - left) * (last - first)) / (width - left - right);
  showValuesUnderPointer(holder, allSeries, x, iterationAt, options.format);
}

// Usual learning rates are spelt out, so that one axis does not mix 0.001 with 8e-4.
function tickLabel(tick) {
  const size = Math.abs(tick);
  return size >= 1e-5 && size < 1e-3 ? String(Number(tick.toPrecision(3))) : number(tick, 5);
}

// A card with a chart. If `log` is given, even as false, a button switches it.
function chartCard(allSeries, legend, settings) {
  const options = { format: number, formatTick: tickLabel, ...settings };
  const holder = html("div", { class: "chart" });
  const draw = () => holder.clientWidth > 0 && drawChart(holder, allSeries, options);
  new ResizeObserver(draw).observe(holder);
  const toggle = (event) => {
    options.log = !options.log;
    event.target.setAttribute("aria-pressed", options.log);
    draw();
  };
  const button = "log" in options && html("button", { "aria-pressed": options.log, click: toggle }, "log");
  return card(options.title, [legend, button], holder);
}
