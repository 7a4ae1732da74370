// The report's tables: a summary for each task, and the episodes of the pilots side by side.

const MAX_LISTED = 1000; // episodes

const cell = (content, className = "") => element("td", { className }, content);
const words = (content, className = "") => cell(content, `words ${className}`);
const title = (text, className = "", colSpan = 1) => element("th", { className, colSpan, scope: "col" }, text);

/** The button that makes a row, or a pilot's part of one, reachable by keys. It is known again by `name`. */
const chooser = (name, isChosen, ...content) => element("button", { name, ariaCurrent: isChosen ? "true" : null }, ...content);

/** `cells` act as one: a click on any of them calls `choose`. */
function choice(cells, isChosen, choose) {
  for (const one of cells) {
    one.classList.add(!choose ? "absent" : isChosen ? "chosen" : "choice");
    one.onclick = choose;
  }
  return cells;
}

function table(titles, rows) {
  const made = element("table", {}, element("thead", {}, element("tr", {}, ...titles)), element("tbody", {}, ...rows.map((cells) => element("tr", {}, ...cells))));
  moveFocusWithArrows(made, (button, way) => {
    const column = [...made.querySelectorAll(`td:nth-child(${button.parentElement.cellIndex + 1}) button`)];
    return column[column.indexOf(button) + way];
  });
  return made;
}

/** Replaces what `container` holds, and leaves the focus and the scrolling as they were. */
function refill(container, ...children) {
  const [focused, { scrollTop, scrollLeft }] = [container.contains(document.activeElement) && document.activeElement.name, container];
  container.replaceChildren(...children);
  Object.assign(container, { scrollTop, scrollLeft });
  [...container.querySelectorAll("button")].find((button) => button.name === focused)?.focus({ preventScroll: true });
}

function showSummary(chosen, chooseLog) {
  const tasks = [...new Set(DATA.map((log) => log.metadata.task))];
  const tables = tasks.map((task) => {
    const [logs, drawn] = [ofTask(task), drawnWith(chosen)];
    const [figures, sides] = [figuresOf(logs), Object.keys(logs[0].metadata.sides)];
    const rows = logs.map((log) => {
      // As in the terminal, an unfinished episode does not count, unless there is no other.
      const flown = log.episodes.filter((row) => row.steps);
      const scored = flown.some((row) => row.scored) ? flown.filter((row) => row.scored) : flown;
      const counts = new Map();
      for (const { outcome } of flown) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
      const name = [...(drawn.includes(log) ? [swatch(colour(drawn.indexOf(log)))] : []), log.name];
      const cells = [
        words(Object.assign(chooser(`log ${DATA.indexOf(log)}`, log === chosen, ...name), { title: log.file })),
        ...sides.map((side) => words(log.metadata.sides[side] ?? "–")),
        words([...counts].sort((a, b) => b[1] - a[1]).map(([outcome, count]) => (flown.length > 1 ? `${outcome} ${fixed(count)}` : outcome)).join(", ")),
        cell(fixed(scored.length)),
        cell(scored.length ? clock(combined(scored, { key: "seconds" }), 1) : "–"),
        ...figures.map((figure) => cell(formatted(combined(scored, figure), figure.unit))),
      ];
      return DATA.length > 1 ? choice(cells, log === chosen, () => chooseLog(log)) : cells;
    });
    const named = [tasks.length > 1 ? `${task}, flown by` : "Flown by", ...sides.map(capital), "Outcomes"].map((text) => title(text, "words"));
    const numbered = ["Episodes", "Mean time", ...figures.map((figure) => figure.title)].map((text) => title(text));
    return element("div", { className: "scroll" }, table([...named, ...numbered], rows));
  });
  refill(byId("summary"), ...tables);
}

/** One log has all its figures in the table. Several have the outcome and the chosen figure, side by side. */
function showEpisodes(log, chosen, chooseEpisode) {
  const [peers, drawn] = [peersOf(log), drawnWith(log)];
  const all = figuresOf(peers);
  offer(byId("figure"), all.map((figure) => [figure.key, figure.title]));
  byId("figure-picker").hidden = peers.length < 2;
  const figures = peers.length > 1 ? all.filter(({ key }) => key === byId("figure").value) : all;
  const flights = new Map([...peers, log].flatMap((peer) => [...peer.byKey]));
  const replayed = (key) => peers.some((peer) => hasReplay(peer, peer.byKey.get(key)));
  const listed = [...flights.values()].filter((row) => flights.size <= MAX_LISTED || replayed(row.key));
  const models = listed.some((row) => row.aircraft);

  const partOf = (peer, row) => {
    if (!row) return [words("", "first"), ...figures.map(() => cell(""))];
    const [text, isChosen] = [headline(peer.metadata, row), row === chosen];
    const outcome = hasReplay(peer, row) ? chooser(`${DATA.indexOf(peer)} ${row.episode}`, isChosen, `▸ ${text}`) : text;
    const cells = [words(outcome, "first"), ...figures.map(({ key, unit }) => cell(formatted(row[key], unit)))];
    return choice(cells, isChosen, hasReplay(peer, row) ? () => chooseEpisode(peer, row) : null);
  };
  const rows = listed.map((row) => [
    cell(log.byKey.get(row.key)?.episode ?? "–"),
    cell(row.seed ?? "–"),
    ...(models ? [words(row.aircraft ?? "")] : []),
    ...peers.flatMap((peer) => partOf(peer, peer.byKey.get(row.key))),
  ]);
  const pilotTitle = (peer) => element("span", {}, ...(drawn.includes(peer) ? [swatch(colour(drawn.indexOf(peer)))] : []), peer.name);
  const titles = peers.flatMap((peer) => [title(peers.length > 1 ? pilotTitle(peer) : "Outcome", "words first"), ...figures.map((figure) => title(figure.title))]);
  refill(byId("episodes"), table([title("Episode"), title("Seed"), ...(models ? [title("Aircraft", "words")] : []), ...titles], rows));

  const [inLog, here] = [log.episodes.filter((row) => row.recorded).length, Object.keys(log.replays).length];
  byId("episodes-note").textContent = [
    "▸ marks a replay.",
    ...log.omissions,
    here < inLog && `${here} of the log's ${fixed(inLog)} replays fit here; "kspfly report --episode N" shows any other.`,
    listed.length < flights.size && `Of ${fixed(flights.size)} episodes, only those with a replay are listed.`,
    drawn.length < peers.length && `The charts compare ${drawn.length} of these ${peers.length} logs.`,
  ].filter(Boolean).join(" ");
}
