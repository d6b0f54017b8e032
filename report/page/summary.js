// The figures at the top of the page, and the solver's settings at its end.

const statusBadge = (run) => html("span", { class: `status ${run.status}` }, run.status);

const failure = (run) => html("p", { class: "trouble failure" }, `${run.name}: ${run.error}`);

function median(points) {
  const values = points.map((point) => point[1]).filter((value) => value !== null);
  return values.sort((a, b) => a - b)[Math.floor(values.length / 2)];
}

// `better` is 1 if higher values are, -1 if lower ones are, and 0 if that is not known.
function testFigure(title, pointsOf, format, better) {
  const remark = (run) => {
    const points = pointsOf(run);
    const best = points.reduceRight((a, b) => (b[1] !== null && better * (b[1] - a[1]) > 0 ? b : a));
    return best === points.at(-1) ? `at iteration ${whole(best[0])}` : `best ${format(best[1])} at ${whole(best[0])}`;
  };
  return { title, value: (run) => pointsOf(run)?.at(-1)[1], format, better, remark };
}

// A figure's value is undefined for a run that lacks it.
function figuresOf(runs) {
  const scores = scoreNames(runs, ["test"]).slice(0, 2).map((name) => {
    const pointsOf = (run) => outputOf(run, "test", name)?.points;
    return isShare(runs, name)
      ? testFigure(`Test ${name}`, pointsOf, (value) => percent(value, 2), 1)
      : testFigure(`Test ${name}`, pointsOf, number, isLoss(name) ? -1 : 0);
  });
  return [
    ...scores,
    testFigure("Test loss", (run) => soleLoss(run, "test")?.points, number, -1),
    { title: "Training loss", value: (run) => runningMean(run.loss).at(-1)?.[1], format: number, better: -1,
      remark: (run) => `from ${number(run.loss[0][1])}` },
    { title: "Iterations", value: (run) => run.iteration, format: whole,
      remark: (run) => (run.iteration < run.maxIter ? `of ${whole(run.maxIter)}` : `in batches of ${whole(run.batchSize)}`) },
    { title: "Time", value: (run) => run.seconds, format: duration,
      remark: (run) => (run.sessions > 1 ? `in ${run.sessions} sessions` : "from start to end") },
    { title: "Samples a second", value: (run) => median(run.speed), format: number, remark: () => "the median" },
  ].filter((figure) => runs.some((run) => figure.value(run) !== undefined));
}

function figureTiles(run) {
  return html("div", { class: "tiles" }, figuresOf([run]).map((figure) =>
    html("div", { class: "card tile" }, clipped(figure.title, "note"),
      html("b", {}, figure.format(figure.value(run))), note(figure.remark(run)))));
}

function comparisonTable(runs) {
  const figures = figuresOf(runs);
  const cell = (figure, run) => {
    const value = figure.value(run);
    if (value === undefined) {
      return "–";
    }
    const rivals = runs.map(figure.value).filter(Number.isFinite);
    const best = figure.better && value !== null && rivals.every((rival) => figure.better * (value - rival) >= 0);
    return [html("span", { class: best ? "best" : "" }, figure.format(value)), note(figure.remark(run))];
  };
  const rows = runs.map((run) =>
    [[dot(run.color), run.name], run.netName, statusBadge(run), ...figures.map((figure) => cell(figure, run))]);
  return html("div", { class: "cards" }, html("div", { class: "card wide" },
    table(["Run", "Net", "Status", ...figures.map((figure) => figure.title)], rows, 3)));
}

function summarySection(runs) {
  const [run] = runs;
  const alone = runs.length === 1;
  const title = alone ? run.netName || run.name : `${runs.length} runs compared`;
  const started = new Date(1000 * run.startTime).toLocaleString("en-GB", { dateStyle: "long", timeStyle: "short" });
  document.title = `${title} – Doppio report`;
  return html("header", {},
    html("p", { class: "brand" }, "Doppio report"),
    html("div", { class: "title" }, html("h1", {}, title), alone && statusBadge(run)),
    alone ? [note(`The run ${run.name}, started on ${started}`), figureTiles(run)] : comparisonTable(runs),
    runs.filter((each) => each.error).map(failure));
}

// A table of those that differ between the runs, and a list of the rest.
function settingsSection(runs) {
  const settings = runs.map((run) => new Map(run.settings));
  const rows = [...new Set(settings.flatMap((map) => [...map.keys()]))].sort()
    .map((field) => [field, ...settings.map((map) => map.get(field) ?? "–")]);
  const differs = ([, ...values]) => new Set(values).size > 1;
  const differing = rows.filter(differs);
  return html("section", {}, html("h2", {}, "Solver"),
    html("div", { class: "cards" }, html("div", { class: "card wide" },
      differing.length > 0 && table(["Where runs differ", ...runs.map((run) => [dot(run.color), run.name])], differing),
      html("div", { class: "settings" }, rows.filter((row) => !differs(row)).map(([field, value]) =>
        html("div", {}, html("span", {}, field), html("span", { class: "clip", title: value }, value)))))));
}
