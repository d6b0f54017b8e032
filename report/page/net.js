// The net that was trained: its drawing, its time and its layers.

function drawingCard({ value: drawing, trouble: reason }) {
  return card("Graph", null,
    drawing ? html("div", { class: "scroll drawing" }, html("img", { src: drawing, alt: "The net's layers and blobs" })) : trouble(reason));
}

function timesCard({ value: times, trouble: reason }) {
  if (!times) {
    return reason !== "" && card("Time by layer", null, trouble(reason));
  }
  const total = (step) => step.forward + step.backward;
  const steps = [...times.steps].sort((a, b) => total(b) - total(a));
  const pass = sum(steps.map(total));
  const longest = total(steps[0]) || 1;
  const rows = steps.map((step) => ({
    label: clipped(step.name),
    parts: [[step.forward / longest, "var(--c0)"], [step.backward / longest, "var(--c3)"]],
    text: `${total(step).toFixed(pass < 10 ? 3 : 2)} ms`,
  }));
  const legend = [["var(--c0)", "forward"], ["var(--c3)", "backward"]]
    .map(([color, text]) => html("span", { class: "legend" }, dot(color), text));
  return card("Time by layer", legend,
    note(`A batch takes ${number(pass, 3)} ms, as measured for this page on ${times.machine}.`),
    html("div", { class: "scroll times" }, bars(rows)));
}

// A layer's count is how many it stands for in the drawing, and 0 if it is left out there.
function layersCard(layers) {
  const size = (count) => (count > 0 ? abbreviated(count) : "");
  const listing = (all) => {
    const rows = layers.filter((layer) => all || layer.count > 0).map((layer) => [
      [layer.name, !all && layer.count > 1 && html("b", {}, ` × ${layer.count}`)],
      html("span", { title: layer.options }, layer.type), layer.shape, size(layer.parameters), size(layer.flops),
    ]);
    return table(["Name", "Type", "Output", "Parameters", "FLOPs"], rows, 2);
  };
  let shown = listing(false);
  const change = (event) => {
    const next = listing(event.target.checked);
    shown.replaceWith(next);
    shown = next;
  };
  const choice = layers.some((layer) => layer.count === 0)
    && html("label", { class: "legend" }, html("input", { type: "checkbox", change }), ` All ${whole(layers.length)}`);
  return card("Layers", choice, shown);
}

function netSection(run) {
  const { value: layers, trouble: reason } = run.net;
  if (!layers) {
    return html("section", {}, html("h2", {}, "Net"), trouble(reason));
  }
  const parameters = sum(layers.map((layer) => layer.parameters));
  const flops = sum(layers.map((layer) => layer.flops));
  const sizes = flops > 0 ? `, with ${abbreviated(parameters)} parameters and ${abbreviated(flops)} FLOPs in a batch's forward pass` : "";
  return html("section", {}, html("h2", {}, "Net"),
    note(`${counted(layers.length, "layer")} in training${sizes}.`),
    html("div", { class: "cards" },
      drawingCard(run.drawing), html("div", { class: "stack" }, timesCard(run.times), layersCard(layers))));
}
