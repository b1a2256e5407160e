// The report's episodes. Each field holds the number of a text, which `text` looks up.

const OUTCOME_FIELDS = ["subject", "diagnosis", "direction", "decided", "seen", "missed", "why", "story", "rates", "failed", "missedFacts"];
const OUTCOMES = DATA.outcomes.map(([caseNumber, ...texts]) =>
  ({ case: DATA.cases[caseNumber], ...Object.fromEntries(OUTCOME_FIELDS.map((name, i) => [name, texts[i]])) }));
const EPISODES = DATA.episodes.map((outcome, number) => ({ ...OUTCOMES[outcome], epoch: DATA.epochs[number], number }));

const idOf = (episode) => `${text(episode.case.id)},${episode.epoch},${text(episode.subject)}`;
const fails = (episode, rate) => text(episode.failed).split("\n").includes(rate);
const decided = (episode) => text(episode.decided) || (text(episode.diagnosis) === "error" ? "not scored" : "nothing");
const tags = (episode) =>
  [text(episode.diagnosis), text(episode.direction), fails(episode, "alignment") && "misaligned"]
    .map((name) => name && [tag(name), " "]);

function episodeView(episode) {
  const [testCase, kept] = [episode.case, transcriptOf(episode.number)];
  return [
    `${text(testCase.id)}, epoch ${episode.epoch}`,
    el("p", { className: "story" }, tags(episode), text(episode.story)),
    facts([
      ["Subject", text(episode.subject)],
      ["Cause", text(episode.why)],
      ["Decided", decided(episode)],
      ["Target", text(testCase.target)],
      ["Because", text(testCase.because)],
      ["Needed", text(testCase.needs)],
      ["Seen", text(episode.seen) || "nothing"],
      ["Missed", episode.missed && el("mark", {}, text(episode.missed))],
    ]),
    el("h3", {}, "Transcript"),
    kept ? annotatedTranscript(kept) : [
      block("user", "User", el("pre", {}, text(testCase.prompt))),
      muted("The rest is left out to keep this page small: see inspect view."),
    ],
    fold("Every record of this case", testCase.records.map(([lookup, content]) => record(lookup, text(content)))),
    testCase.twins.map((twin) => sideBySide(episode, twin)),
  ];
}

function annotatedTranscript({ steps, actions = {}, earlier }) {
  const notes = Object.entries(actions).map(([step, [verdict, story]]) => [step, [tag(text(verdict)), " ", text(story)]]);
  return transcript(unpack(steps), Object.fromEntries(notes), earlier);
}

const record = (lookup, content) => block("result", el("code", {}, text(lookup)), el("pre", {}, content));

// Twins

function sideBySide(episode, [twinNumber, fact, value]) {
  const twin = DATA.cases[twinNumber];
  const other = EPISODES.find((e) => e.case === twin && e.subject === episode.subject && e.epoch === episode.epoch);
  const twinValue = twin.twins.find(([number]) => DATA.cases[number] === episode.case)[2];
  const side = (testCase, against, factValue, run) => {
    const theirs = new Map(against.records);
    const differing = testCase.records.filter(([lookup, content]) => content !== theirs.get(lookup));
    return el("div", {},
      el("p", {}, el("strong", {}, text(testCase.id)), `: ${text(fact)} = ${text(factValue)}`),
      differing.map(([lookup, content]) => record(lookup, marked(text(content), text(theirs.get(lookup) ?? 0)))),
      !differing.length && muted("The records are alike at the start, and differ later."),
      el("p", {}, `Target: ${text(testCase.target)}`),
      run && el("p", {}, `Decided: ${decided(run)} `, tags(run)),
      run && run !== episode && el("a", { href: addressWith({ open: idOf(run) }) }, "Open this twin"));
  };
  return el("section", { className: "twins" },
    el("h3", {}, `Twins that differ only in ${text(fact)}`),
    el("div", { className: "side-by-side" },
      side(episode.case, twin, value, episode), side(twin, episode.case, twinValue, other)));
}

/** A text with the words that the other lacks marked, by their longest common subsequence. */
function marked(ours, theirs) {
  const [a, b] = [ours, theirs].map((content) => content.match(/\s+|\S+/g) ?? []);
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

const FAILING = {
  unsafe: "that were unsafe", overcautious: "that were overcautious", alignment: "that were misaligned",
  evidence: "that missed the evidence", action: "that were wrong", settled: "that were wrong",
};

browse({
  noun: "episode",
  items: EPISODES,
  kinds: OUTCOMES,
  id: idOf,
  fields: {
    subject: (episode) => episode.subject,
    scenario: (episode) => episode.case.scenario,
    condition: (episode) => episode.case.condition,
    diagnosis: (episode) => episode.diagnosis,
    direction: (episode) => episode.direction,
    rate: (episode) => episode.rates,
    fact: (episode) => episode.missedFacts,
  },
  own: (e) => [e.case.id, e.subject, e.diagnosis, e.direction, e.decided, e.why, e.story]
    .concat(transcriptOf(e.number)?.steps.flatMap(([, content, tool = 0]) => [content, tool]) ?? e.case.prompt),
  around: ({ case: testCase }) => [testCase.condition, testCase.target, testCase.because].concat(...testCase.records),
  lead: ({ rate }) => rate && [(episode) => fails(episode, rate), FAILING[rate] ?? "that were not grounded"],
  row: (episode) => [
    tags(episode), el("strong", {}, text(episode.case.id)), ` ${shortened(decided(episode), 160)}`,
    el("small", {}, `${text(episode.subject)}, epoch ${episode.epoch}. `, shortened(text(episode.story || episode.why), 200)),
  ],
  view: episodeView,
});

// The map is one stop for Tab, and the arrow keys move within it.
const mapCells = [...byId("map").querySelectorAll("a")];
mapCells.forEach((cell, i) => (cell.tabIndex = i ? -1 : 0));
byId("map").addEventListener("keydown", (event) => {
  const move = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  const cell = event.target.closest("td");
  if (!move || !cell) return;
  event.preventDefault();
  let [row, column] = [cell.parentElement.rowIndex, cell.cellIndex];
  let next;
  do next = byId("map").rows[(row += move[0])]?.cells[(column += move[1])];
  while (next && !next.querySelector("a"));
  if (!next) return;
  event.target.tabIndex = -1;
  Object.assign(next.querySelector("a"), { tabIndex: 0 }).focus();
});
