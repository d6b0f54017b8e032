// What a snapshot gets wrong on its test data: the parts that all kinds of model share.

const enlargeSharply = ({ target }) => target.classList.toggle("small", target.naturalWidth <= 64);

// The last part of a record's place, such as the name of its file.
const nameOfItem = ({ item, place, file }) => (file || place).split("/").at(-1) || `Item ${item}`;
const titleOfItem = ({ item, place, file }) => [file, place].filter(Boolean).join("\n") || `Item ${item} of the test data`;

// Each score has a `label`, a `share` from 0 to 1, and a `remark`. The worst come first.
function scoreBars(scores) {
  return html("div", { class: "scroll short", style: `--rows: ${scores.length}` },
    bars([...scores].sort((a, b) => a.share - b.share).map(({ label, share, remark }) => ({
      label,
      parts: [[share, "var(--c0)"]],
      text: [percent(share), html("span", { class: "note" }, remark)],
    }))));
}

// An item's image twice, under what is true and under what is predicted.
function comparison(item, actual, predicted, ...caption) {
  const panel = (title, overlay) => html("div", { class: "panel", title: `${title}: ${titleOfItem(item)}` },
    item.image !== "" && html("img", { load: enlargeSharply, src: item.image, alt: "" }), overlay);
  return html("figure", {},
    html("div", { class: "panels" }, panel("True", actual), panel("Predicted", predicted)),
    html("figcaption", {}, caption));
}

function reviewSection(run) {
  const { value, trouble: reason } = run.review;
  if (!value) {
    return reason !== "" && html("section", {}, html("h2", {}, "Classes"), trouble(reason));
  }
  // ImageNet's list has a WordNet number before each name.
  const review = { ...value, classes: value.classes.map((name) => name.replace(/^n\d{8} /, "")) };
  const parts = { classifier: classifierParts, segmenter: segmenterParts, detector: detectorParts };
  const { summary, cards } = parts[review.kind](review);
  return html("section", {}, html("h2", {}, "Classes"),
    note(`${review.weights} ${summary}.`), html("div", { class: "cards" }, cards));
}
