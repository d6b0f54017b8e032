// What a classifier gets wrong. `confusion` has [actual, predicted, count] for each pair that occurred.

const LARGEST_MATRIX = 20;
const LISTED_CONFUSIONS = 9;

function classTallies({ classes, confusion }) {
  const tallies = classes.map((name) => ({ name, items: 0, right: 0 }));
  for (const [actual, predicted, count] of confusion) {
    tallies[actual].items += count;
    tallies[actual].right += actual === predicted ? count : 0;
  }
  return tallies;
}

// All of them, or as many as fit from the commonest confusions, each beside what it is taken for.
function classesOfMatrix(classes, confusions) {
  if (classes.length <= LARGEST_MATRIX) {
    return [...classes.keys()];
  }
  const confused = confusions.flatMap(([actual, predicted]) => [actual, predicted]);
  return [...new Set([...confused, ...classes.keys()])].slice(0, LARGEST_MATRIX);
}

function matrixCard({ classes, confusion }, tallies, confusions) {
  const shown = classesOfMatrix(classes, confusions);
  const counts = new Map(confusion.map(([actual, predicted, count]) => [`${actual} ${predicted}`, count]));
  const cell = (actual, predicted) => {
    const count = counts.get(`${actual} ${predicted}`) ?? 0;
    const share = count / (tallies[actual].items || 1);
    const title = `${classes[actual]} taken for ${classes[predicted]}: ${whole(count)} (${percent(share)})`;
    // The root keeps rare mistakes visible.
    const strength = actual === predicted ? share : Math.sqrt(share);
    const color = actual === predicted ? "var(--c0)" : "var(--bad)";
    const style = `background: color-mix(in srgb, ${color} ${Math.round(100 * strength)}%, var(--inset))`;
    return html("div", { class: strength > 0.62 ? "cell strong" : "cell", style, title },
      count > 0 && (count < 1e4 ? String(count) : abbreviated(count)));
  };
  const part = shown.length < classes.length ? `The ${shown.length} most confused of ${whole(classes.length)} classes. ` : "";
  return card("Confusion matrix", note(`${part}Rows are actual, columns predicted`),
    html("div", {
      class: shown.length > 12 ? "matrix dense" : "matrix",
      style: `--classes: ${shown.length}`,
    },
    shown.map((actual) => [clipped(classes[actual], "row"), shown.map((predicted) => cell(actual, predicted))]),
    html("div"), shown.map((predicted) => clipped(classes[predicted], "column"))));
}

function classesCard({ classes }, tallies, confusions) {
  const byClass = tallies.filter((tally) => tally.items > 0).map((tally) =>
    ({ label: clipped(tally.name), share: tally.right / tally.items, remark: ` of ${whole(tally.items)}` }));
  const commonest = confusions.slice(0, LISTED_CONFUSIONS).map(([actual, predicted, count]) => ({
    label: html("div", { class: "pair" }, clipped(classes[actual]), "→", clipped(classes[predicted])),
    parts: [[count / confusions[0][2], "var(--bad)"]],
    text: whole(count),
  }));
  return card("Accuracy by class", note("The worst first"), scoreBars(byClass),
    commonest.length > 0 && [html("h3", {}, "Commonest mistakes"), bars(commonest)]);
}

function mistakesCard({ classes, mistakes }) {
  const figure = (mistake) => {
    const { item, place, actual, predicted, probability, image } = mistake;
    return html("figure", { title: titleOfItem(mistake) },
      image ? html("img", { load: enlargeSharply, src: image, alt: classes[actual] }) : note(`Item ${item}`),
      html("figcaption", {}, clipped(`✓ ${classes[actual]}`, "good"),
        html("div", { class: "guess" }, clipped(`✗ ${classes[predicted]}`, "bad"), percent(probability, 0)),
        place !== "" && clipped(nameOfItem(mistake), "note")));
  };
  return mistakes.length > 0 && wide(card("Worst mistakes",
    note("The highest loss first: ✓ the actual class, ✗ the predicted one and its probability"),
    html("div", { class: "mistakes" }, mistakes.map(figure))));
}

function classifierParts(review) {
  const tallies = classTallies(review);
  const confusions = review.confusion.filter(([actual, predicted]) => actual !== predicted).sort((a, b) => b[2] - a[2]);
  const items = sum(tallies.map((tally) => tally.items));
  const right = sum(tallies.map((tally) => tally.right));
  return {
    summary: `gets ${whole(right)} of ${counted(items, "test item")} right, or ${percent(right / items, 2)}`,
    cards: [matrixCard(review, tallies, confusions), classesCard(review, tallies, confusions), mistakesCard(review)],
  };
}
