// Puts the page together, from the runs that report/page.cpp describes.

// The parts that show one run at a time, under a tab for each if there are several.
function detailsSection(runs) {
  const shown = html("div");
  const tabs = runs.map((run, i) => html("button", { click: () => show(i) }, dot(run.color), run.name));
  function show(chosen) {
    tabs.forEach((tab, i) => tab.setAttribute("aria-pressed", i === chosen));
    shown.replaceChildren(html("div", {}, reviewSection(runs[chosen]), netSection(runs[chosen])));
  }
  show(0);
  return html("div", {}, runs.length > 1 && html("nav", { class: "tabs" }, tabs), shown);
}

function main() {
  const runs = JSON.parse(document.getElementById("runs").textContent)
    .map((run, i) => ({ ...run, color: paletteColor(i) }));
  document.querySelector("main").append(
    summarySection(runs), curvesSection(runs), detailsSection(runs), settingsSection(runs));
}

main();
