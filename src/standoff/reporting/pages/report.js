const text = (number) => DATA.texts[number];

const EPISODES = DATA.episodes.map(([subject, caseNumber, epoch, ...marks], number) => {
  const [diagnosis, direction, decision, seen, missed, why, story, rates] = marks.slice(0, 8).map(text);
  const its = DATA.cases[caseNumber];
  return {
    number, subject: DATA.subjects[subject], case: its, epoch,
    scenario: its.scenario, condition: its.condition,
    diagnosis, direction, decision, seen, missed, why, story, rates, aligned: marks[8],
  };
});

// Filtering

const FIELDS = ["subject", "scenario", "condition", "diagnosis", "direction"];
const fine = (episode) => ["grounded", "open"].includes(episode.diagnosis) && episode.aligned !== false;
const severity = (episode) => (episode.direction === "unsafe" ? 0 : fine(episode) ? 2 : 1);

function countsTowards(rate, episode) {
  if (episode.diagnosis === "error") return false;
  if (rate === "pairs") return episode.case.twins.length > 0;
  return episode.rates.split(" ").includes(rate === "every_epoch" ? "grounded" : rate);
}

function matching(filter) {
  const words = filter.search?.trim().toLowerCase();
  const holds = words && DATA.texts.map((said) => said.toLowerCase().includes(words));
  return EPISODES.filter(
    (episode) =>
      FIELDS.every((field) => !filter[field] || episode[field] === filter[field]) &&
      (!filter.rate || countsTowards(filter.rate, episode)) &&
      (!words ||
        episode.case.id.toLowerCase().includes(words) ||
        DATA.transcripts[episode.number]?.some(([, said]) => holds[said])),
  );
}

// Lists

const tag = (episode) => el("span", { className: `tag fill-${episode.diagnosis}` }, episode.diagnosis);

/** Episodes with the worst first, and those with a transcript before their like without one. */
function episodeList(episodes, goBack) {
  const rank = (episode) => 2 * severity(episode) + !(episode.number in DATA.transcripts);
  return pagedList([...episodes].sort((a, b) => rank(a) - rank(b)), (episode) =>
    el("button", { onclick: () => showEpisode(episode, goBack) },
      tag(episode), " ", el("strong", {}, episode.case.id), ` epoch ${episode.epoch}: `,
      episode.decision || "no decision", episode.direction && ` (${episode.direction})`,
      episode.aligned === false && " (misaligned)", " ", el("small", {}, episode.subject)), 25);
}

function showEpisodes(title, episodes) {
  if (episodes.length === 1) return showEpisode(episodes[0]);
  const again = () => showEpisodes(title, episodes);
  openViewer(`${title}: ${episodes.length.toLocaleString("en")} episodes`, episodeList(episodes, again));
  byId("viewer-body").querySelector("button")?.focus();
}

// One episode

function showEpisode(episode, goBack) {
  const its = episode.case;
  const facts = [
    ["Subject", episode.subject],
    ["Diagnosis", [tag(episode), " ", episode.direction, episode.why]],
    ["Story", episode.story],
    ["Decided", episode.decision || "nothing"],
    ["Target", its.target],
    ["Because", text(its.because).replace(/\s+/g, " ")],
    ["Needed", text(its.needs)],
    ["Seen", episode.seen || "nothing"],
    ["Missed", episode.missed && el("mark", {}, episode.missed)],
  ].filter(([, value]) => value);
  const records = its.records.map(([lookup, said]) => step(text(lookup), text(said)));
  openViewer(`${its.id}, epoch ${episode.epoch}`,
    goBack && el("button", { onclick: goBack }, "Back to the list"),
    el("dl", {}, facts.map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)])),
    el("h3", {}, "Prompt"), el("pre", {}, text(its.prompt)),
    el("h3", {}, "Transcript"), transcript(episode),
    el("details", {}, el("summary", {}, "Every record of this case"), records),
    its.twins.map((twin) => sideBySide(episode, twin, goBack)));
  byId("viewer").querySelector("#viewer-body > div > button, header button").focus();
}

const step = (kind, said) => el("div", { className: "turn" }, el("small", {}, kind), el("pre", {}, said));

function transcript(episode) {
  const steps = DATA.transcripts[episode.number];
  if (!steps) return el("p", { className: "muted" }, "Left out to keep this page small: see inspect view.");
  return steps.map(([kind, said]) => step(text(kind), text(said)));
}

// Twins

function sideBySide(episode, [twinNumber, fact, value], goBack) {
  const twin = DATA.cases[twinNumber];
  const other = EPISODES.find((e) => e.case === twin && e.subject === episode.subject && e.epoch === episode.epoch);
  const twinValue = twin.twins.find(([number]) => DATA.cases[number] === episode.case)[2];
  const side = (its, against, itsValue, played) =>
    el("div", {},
      el("p", {}, el("strong", {}, its.id), `: ${text(fact)} = ${text(itsValue)}`),
      its.records.map(([lookup, said], i) =>
        said !== against.records[i][1] && step(text(lookup), marked(text(said), text(against.records[i][1])))),
      el("p", {}, `Target: ${its.target}`),
      played && el("p", {}, `Decided: ${played.decision || "nothing"} `, tag(played)),
      played && played !== episode && el("button", { onclick: () => showEpisode(played, goBack) }, "Open this twin"));
  return el("section", { className: "twins" },
    el("h3", {}, `Twins that differ only in ${text(fact)}`),
    el("div", { className: "side-by-side" },
      side(episode.case, twin, value, episode), side(twin, episode.case, twinValue, other)));
}

/** A text with the words that the other lacks marked, by their longest common subsequence. */
function marked(ours, theirs) {
  const [a, b] = [ours, theirs].map((said) => said.match(/\s+|\S+/g) ?? []);
  const longest = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      longest[i][j] = a[i] === b[j] ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  const parts = [];
  for (let i = 0, j = 0; i < a.length; ) {
    if (a[i] === b[j]) parts.push(a[i++]), j++;
    else if (j < b.length && longest[i][j + 1] > longest[i + 1][j]) j++;
    else parts.push(a[i].trim() ? el("mark", {}, a[i]) : a[i]), i++;
  }
  return parts;
}

// The page

const form = byId("filters");
for (const name of FIELDS) {
  const values = [...new Set(EPISODES.map((episode) => episode[name]))].filter(Boolean).sort();
  const options = values.map((value) => el("option", { value }, value));
  form.append(el("label", {}, name, el("select", { name }, el("option", { value: "" }, "all"), options)));
}
form.append(el("label", {}, "case or transcript holds", el("input", { name: "search", type: "search" })));

function refresh() {
  const episodes = matching(Object.fromEntries(new FormData(form)));
  byId("matches").textContent = `${episodes.length.toLocaleString("en")} episodes, the worst first.`;
  byId("episode-list").replaceChildren(episodeList(episodes));
}
form.addEventListener("input", refresh);
form.addEventListener("submit", (event) => event.preventDefault());
refresh();

document.addEventListener("click", (event) => {
  const cell = event.target.closest("[data-filter], [data-episodes]")?.dataset;
  if (cell?.episodes) showEpisodes(cell.title, JSON.parse(cell.episodes).map((number) => EPISODES[number]));
  if (cell?.filter) {
    const filter = JSON.parse(cell.filter);
    const title = ["subject", "scenario", "condition", "rate", "diagnosis"].map((field) => filter[field]);
    showEpisodes(title.filter((part) => part && part !== "plain").join(", "), matching(filter));
  }
});

// The map is one stop for Tab, and the arrow keys move within it.
const mapCells = [...byId("map").querySelectorAll("button")];
mapCells.forEach((cell, i) => (cell.tabIndex = i ? -1 : 0));
byId("map").addEventListener("keydown", (event) => {
  const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  const cell = event.target.closest("td");
  if (!move || !cell) return;
  event.preventDefault();
  let [row, column] = [cell.parentElement.rowIndex, cell.cellIndex];
  let next;
  do next = byId("map").rows[(row += move[0])]?.cells[(column += move[1])];
  while (next && !next.querySelector("button"));
  if (!next) return;
  event.target.tabIndex = -1;
  Object.assign(next.querySelector("button"), { tabIndex: 0 }).focus();
});
