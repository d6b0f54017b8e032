// What a segmenter gets wrong. `pixels` has, for each class, how many are actual, predicted and both.

const intersectionOverUnion = ({ actual, predicted, both }) => both / (actual + predicted - both);

function classChip({ classes, pixels }, label) {
  return html("div", { class: "chip" }, dot(pixels[label].color), clipped(classes[label]));
}

function overlapCard(review, present) {
  const all = sum(review.pixels.map((counts) => counts.actual));
  return card("IoU by class", note("The worst first"), scoreBars(present.map((label) => ({
    label: classChip(review, label),
    share: intersectionOverUnion(review.pixels[label]),
    remark: ` on ${percent(review.pixels[label].actual / all)} of pixels`,
  }))));
}

function coverageCard(review, present) {
  const iou = (label) => intersectionOverUnion(review.pixels[label]);
  const rows = [...present].sort((a, b) => iou(a) - iou(b)).map((label) => {
    const { actual, predicted, both } = review.pixels[label];
    const share = (count) => (count > 0 ? percent(both / count) : "–");
    return [classChip(review, label), share(actual), share(predicted), percent(2 * both / (actual + predicted))];
  });
  return html("div", { class: "stack" }, card("Pixels by class", note("Recall: the share found. Precision: the share right"),
    table(["Class", "Recall", "Precision", "Dice"], rows, 1)));
}

function worstMasksCard(review) {
  const overlay = (src) => html("img", { class: "mask", src, alt: "" });
  const figure = (item) => comparison(item, overlay(item.actual), overlay(item.predicted),
    html("div", { class: "guess" }, clipped(nameOfItem(item), "note"), html("span", { class: "bad" }, `${percent(item.wrong)} wrong`)),
    html("div", { class: "chips" }, item.labels.filter((label) => label > 0).map((label) => classChip(review, label))));
  return review.worst.length > 0 && wide(card("Worst masks",
    note("True on the left, predicted on the right; white is ignored. Point at one for the bare image"),
    html("div", { class: "comparisons" }, review.worst.map(figure))));
}

function segmenterParts(review) {
  const present = [...review.pixels.keys()].filter((label) => review.pixels[label].actual + review.pixels[label].predicted > 0);
  const mean = sum(present.map((label) => intersectionOverUnion(review.pixels[label]))) / present.length;
  const right = sum(review.pixels.map((counts) => counts.both)) / sum(review.pixels.map((counts) => counts.actual));
  return {
    summary: `has a mean IoU of ${percent(mean, 2)} on ${counted(review.images, "test image")}, and gets ${percent(right, 2)} of their pixels right`,
    cards: [overlapCard(review, present), coverageCard(review, present), worstMasksCard(review)],
  };
}
