// Which curves share a chart.

const isLoss = (name) => /loss/i.test(name);
const outputsOf = (run, phase) => run.outputs.filter((output) => output.phase === phase && output.points.length > 0);
const outputOf = (run, phase, name) => outputsOf(run, phase).find((output) => output.name === name);

// The output of a phase that is the whole loss, if it has only one.
function soleLoss(run, phase) {
  const losses = outputsOf(run, phase).filter((output) => isLoss(output.name));
  return losses.length === 1 ? losses[0] : undefined;
}

// The names of the other outputs, those of tests first, and losses last.
function scoreNames(runs, phases = ["test", "train"]) {
  const outputs = phases.flatMap((phase) =>
    runs.flatMap((run) => outputsOf(run, phase).filter((output) => output !== soleLoss(run, phase))));
  return [...new Set(outputs.map((output) => output.name))].sort((a, b) => isLoss(a) - isLoss(b));
}

// Whether an output reads best as a percentage.
function isShare(runs, name) {
  const outputs = runs.flatMap((run) => run.outputs.filter((output) => output.name === name));
  return /acc|top|detection_eval|iou|^mAP/i.test(name) &&
    outputs.every((output) => output.points.every(([, value]) => value >= 0 && value <= 1));
}

// `curvesOf(run)` gives `train` and `test`, of which either may be missing. One run tells them apart
// by colour; several take a colour each, and draw training faintly.
function seriesOf(runs, curvesOf, noisy) {
  return runs.flatMap((run) => {
    const { train = [], test = [] } = curvesOf(run);
    const both = train.length > 0 && test.length > 0;
    const label = (phase) => (runs.length === 1 ? phase : run.name + (both ? `, ${phase}` : ""));
    const testColor = runs.length === 1 ? paletteColor(1) : run.color;
    return [
      { label: label("train"), points: train, color: run.color, noisy, faint: both && runs.length > 1 },
      { label: label("test"), points: test, color: testColor, marked: true },
    ].filter((series) => series.points.length > 0);
  });
}

function phaseLegend(runs, allSeries) {
  if (!allSeries.some((series) => series.marked)) {
    return null;
  }
  const entry = (series, text) => {
    const color = runs.length === 1 ? series.color : "var(--muted)";
    return html("span", { class: "legend" }, svg("svg", { width: 18, height: 8 },
      svg("path", { d: "M0 4H18", stroke: color, "stroke-width": series.faint ? 1 : 2 }),
      series.marked && svg("circle", { cx: 9, cy: 4, r: 3, fill: color })), text);
  };
  const train = allSeries.find((series) => !series.marked);
  return [train && entry(train, "train"), entry(allSeries.find((series) => series.marked), "test")];
}

function spansDecades(allSeries) {
  const values = allSeries.flatMap((series) => series.points.map((point) => point[1])).filter((v) => v !== null);
  values.sort((a, b) => a - b);
  return values[0] > 0 && values.at(-1) > 5 * values[Math.floor(values.length / 2)];
}

function curvesSection(runs) {
  const first = Math.min(...runs.map((run) => run.loss[0]?.[0] ?? 0));
  const last = Math.max(first + 1, ...runs.map((run) => run.iteration));
  const chart = (title, allSeries, options) =>
    allSeries.length > 0 && chartCard(allSeries, phaseLegend(runs, allSeries), { title, first, last, ...options });
  const shares = { format: (value) => percent(value, 2), formatTick: (tick) => `${number(100 * tick)}%`, ceiling: 1 };
  const scoreChart = (name) => {
    const curvesOf = (run) => ({ train: outputOf(run, "train", name)?.points, test: outputOf(run, "test", name)?.points });
    return chart(name === "accuracy" ? "Accuracy" : name, seriesOf(runs, curvesOf, true), isShare(runs, name) ? shares : {});
  };
  const losses = seriesOf(runs, (run) => ({ train: run.loss, test: soleLoss(run, "test")?.points }), true);
  return html("section", {},
    html("h2", {}, "Training"),
    note(losses.length > 0 ? "By iteration. Point at a chart for its values." : "No iteration has been recorded."),
    html("div", { class: "cards charts" },
      chart("Loss", losses, { log: spansDecades(losses) }),
      scoreNames(runs).map(scoreChart),
      chart("Learning rate", seriesOf(runs, (run) => ({ train: run.rate }), false), { fromZero: true, log: false }),
      chart("Samples a second", seriesOf(runs, (run) => ({ train: run.speed }), true), { fromZero: true, formatTick: abbreviated })));
}
