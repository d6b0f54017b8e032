// What a detector gets wrong. A metric's `byClass` has [label, average precision], and `objects` [label, count].

const meanPrecision = ({ byClass }) => sum(byClass.map(([, precision]) => precision)) / byClass.length;

function precisionCard({ classes, objects }, metric) {
  const counts = new Map(objects);
  return card(`Average precision by class: ${metric.name}`, note("The worst first"),
    scoreBars(metric.byClass.map(([label, share]) => ({
      label: clipped(classes[label] ?? `class ${label}`),
      share,
      remark: ` of ${counted(counts.get(label) ?? 0, "object")}`,
    }))));
}

// Mistakes are drawn last, so that they stay on top.
function drawnBoxes(boxes, textOf) {
  const isWrong = (each) => each.verdict === "unmatched";
  return [...boxes].reverse().sort((a, b) => isWrong(a) - isWrong(b)).map((each) => {
    const [left, top, right, bottom] = each.box.map((value) => 100 * value);
    const kind = ["box", each.verdict, top < 10 ? "high" : "", left > 55 ? "right" : ""].join(" ");
    return html("div", { class: kind, style: `inset: ${top}% ${100 - right}% ${100 - bottom}% ${left}%` },
      html("span", {}, textOf(each)));
  });
}

function worstBoxesCard({ classes, worst, leastScore, leastOverlap }) {
  const unmatched = (boxes) => boxes.filter((each) => each.verdict === "unmatched").length;
  const figure = (item) => {
    const missed = unmatched(item.objects);
    const alarms = unmatched(item.detections);
    const mistakes = [missed > 0 && `${missed} missed`, alarms > 0 && `${alarms} false`].filter(Boolean);
    return comparison(item,
      drawnBoxes(item.objects, ({ label }) => classes[label]),
      drawnBoxes(item.detections, ({ label, score }) => `${classes[label]} ${percent(score, 0)}`),
      html("div", { class: "guess" }, clipped(nameOfItem(item), "note"), html("span", { class: "bad" }, mistakes.join(", "))));
  };
  return worst.length > 0 && wide(card("Worst images",
    note(`True on the left; on the right, detections that score ${percent(leastScore, 0)} or more. ` +
      `Red boxes have no match of their class at an IoU of ${leastOverlap}`),
    html("div", { class: "comparisons" }, worst.map(figure))));
}

function detectorParts(review) {
  const means = review.metrics.map((metric) => `${metric.name} ${percent(meanPrecision(metric), 2)}`);
  const objects = sum(review.objects.map(([, count]) => count));
  const cards = review.metrics.map((metric) => precisionCard(review, metric));
  if (cards.length % 2 === 1) {
    wide(cards.at(-1));
  }
  return {
    summary: `has ${means.join(" and ")}, on ${counted(review.images, "test image")} with ${counted(objects, "object")}`,
    cards: [cards, worstBoxesCard(review)],
  };
}
