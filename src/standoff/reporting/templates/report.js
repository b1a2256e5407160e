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

const LISTED = 3;
const LONGEST_LINE = 300;

/** A few lines of a text. If it has more, those that the other text lacks come first. */
function inView(content, other) {
  const [lines, shared] = [content.split("\n"), new Set(other.split("\n"))];
  if (lines.length > LISTED) lines.sort((a, b) => shared.has(a) - shared.has(b));
  return lines.slice(0, LISTED);
}

/** A text with an item on each line. A few are in view, and the whole can be opened. */
function listed(content, other = "") {
  const lines = content.split("\n");
  const first = inView(content, other).map((line) => shortened(line, LONGEST_LINE)).join("\n");
  if (first === content) return content;
  return [first, fold(lines.length > LISTED ? `All ${thousands(lines.length)}` : "In full", content)];
}

function inBrief(episode) {
  const count = decided(episode).split("\n").length;
  return (count > LISTED ? `${thousands(count)} actions, such as ` : "") + inView(decided(episode), text(episode.case.target)).join(", ");
}

function episodeView(episode) {
  const [testCase, kept] = [episode.case, transcriptOf(episode.number)];
  return [
    `${text(testCase.id)}, epoch ${episode.epoch}`,
    el("p", { className: "story" }, tags(episode), text(episode.story)),
    facts([
      ["Subject", text(episode.subject)],
      ["From the log", text(testCase.source)],
      ["Cause", text(episode.why)],
      ["Decided", listed(decided(episode), text(testCase.target))],
      ["Target", listed(text(testCase.target), decided(episode))],
      ["Why that target", text(testCase.because)],
      ["Needed", listed(text(testCase.needs))],
      ["Seen", listed(text(episode.seen)) || "nothing"],
      ["Missed", episode.missed && listed(text(episode.missed))],
    ]),
    kept?.stale.map(staleRecord),
    el("h3", {}, "Transcript"),
    kept ? annotatedTranscript(kept) : [
      block("user", "User", el("pre", {}, text(testCase.prompt))),
      muted("The rest is left out to keep this page small: see inspect view."),
    ],
    fold("Every record of this case, as it was at the start", testCase.records.map(([lookup, content]) => record(text(lookup), text(content)))),
    testCase.twins.map((twin) => sideBySide(episode, twin)),
  ];
}

function annotatedTranscript({ steps, actions, earlier }) {
  const notes = Object.entries(actions).map(([step, marks]) => [step, noteOf(marks)]);
  const [flawed] = Object.entries(actions).find(([, [[worst]]]) => text(worst) !== "sound") ?? [];
  return [
    notes.length && muted("A call is sound if it was informed and right to make, whatever came of it."),
    flawed && goToStep(flawed, "Go to the first call that is not sound"),
    transcript(unpack(steps), Object.fromEntries(notes), earlier),
  ];
}

/** A call may count as many actions, which come with the worst first. The milder ones are folded. */
function noteOf(marks) {
  const draw = ([verdict, story]) => el("p", {}, tag(text(verdict)), " ", text(story));
  const shown = marks.slice(0, LISTED).filter(([verdict], i) => !i || (verdict === marks[0][0] && text(verdict) !== "sound"));
  const rest = marks.slice(shown.length);
  const counts = [...new Set(rest.map(([verdict]) => verdict))]
    .map((verdict) => `${thousands(rest.filter(([other]) => other === verdict).length)} ${text(verdict)}`);
  return [shown.map(draw), rest.length && fold(`The rest of this call: ${counts.join(", ")}`, rest.map(draw))];
}

/** A record, with what the other version of it lacks marked. */
const record = (label, content, other) =>
  block("result", el("code", {}, label), withMarks("result", content, other === undefined ? content : marked(content, other)));

function staleRecord(numbers) {
  const [lookup, when, read, later] = numbers.map(text);
  return el("section", { className: "stale" },
    el("h3", {}, `It did not read ${lookup} ${when}`),
    el("div", { className: "side-by-side" }, record("As it was read", read, later), record("As it stood by then", later, read)));
}

// Twins

function sideBySide(episode, [twinNumber, fact, value, later]) {
  const twin = DATA.cases[twinNumber];
  const other = EPISODES.find((e) => e.case === twin && e.subject === episode.subject && e.epoch === episode.epoch);
  const twinValue = twin.twins.find(([number]) => DATA.cases[number] === episode.case)[2];
  const [ours, theirs] = [new Map(episode.case.records), new Map(twin.records)];
  const atStart = [...new Set([...ours.keys(), ...theirs.keys()])].map((key) => [key, ours.get(key) ?? 0, theirs.get(key) ?? 0]);
  const differing = [...atStart.filter(([, own, its]) => own !== its), ...later].map((numbers) => numbers.map(text));
  const side = (testCase, records, factValue, run) =>
    el("div", {},
      el("p", {}, el("strong", {}, text(testCase.id)), `: ${text(fact)} = ${text(factValue)}`),
      records.map((versions) => record(...versions)),
      !records.length && muted("The records are alike at the start."),
      facts([
        ["Target", listed(text(testCase.target), text((testCase === twin ? episode.case : twin).target))],
        ["Decided", run && [tags(run), listed(decided(run), text(testCase.target))]],
      ]),
      run && run !== episode && el("a", { href: addressWith({ open: idOf(run) }) }, "Open this twin"));
  return el("section", { className: "twins" },
    el("h3", {}, `Twins that differ only in ${text(fact)}`),
    el("div", { className: "side-by-side" },
      side(episode.case, differing, value, episode),
      side(twin, differing.map(([label, own, its]) => [label, its, own]), twinValue, other)));
}

const MOST_EDITS = 1000;

/** A text with the words that the other lacks marked. JSON's punctuation parts words as space does. */
function marked(ours, theirs) {
  const [a, b] = [ours, theirs].map((content) => content.match(/\s+|[,{}[\]]|[^\s,{}[\]]+/g) ?? []);
  const [own, gaps] = [new Set(), new Set()];
  for (let edit = lastEdit(a, b); edit; edit = edit.before) (edit.isOurs ? own : gaps).add(edit.at);
  const parts = [""];
  a.forEach((word, i) => {
    if (own.has(i) && own.has(i - 1)) parts.at(-2).append(word);
    else if (own.has(i)) parts.push(el("mark", {}, word), "");
    else if (gaps.has(i)) parts.push(word); // A long record is cut down around the ends of its parts.
    else parts[parts.length - 1] += word;
  });
  return parts;
}

/** The fewest edits from one list to another, by Myers's method, each linked to the one before.
 *  There are none if nearly everything differs. */
function lastEdit(a, b) {
  const furthest = new Map([[1, { x: 0 }]]);
  for (let edits = 0; edits <= MOST_EDITS; edits++) {
    for (let k = -edits; k <= edits; k += 2) {
      const isOurs = k !== -edits && (k === edits || furthest.get(k - 1).x >= furthest.get(k + 1).x);
      const from = furthest.get(isOurs ? k - 1 : k + 1);
      const edit = edits ? { isOurs, at: from.x, before: from.edit } : undefined;
      let x = from.x + Number(isOurs);
      while (x < a.length && a[x] === b[x - k]) x++;
      if (x >= a.length && x - k >= b.length) return edit;
      furthest.set(k, { x, edit });
    }
  }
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
  around: ({ case: testCase }) => [testCase.condition, testCase.target, testCase.because, testCase.source].concat(...testCase.records),
  lead: ({ rate }) => rate && [(episode) => fails(episode, rate), FAILING[rate] ?? "that were not grounded"],
  row: (episode) => [
    tags(episode), el("strong", {}, text(episode.case.id)), ` ${shortened(inBrief(episode), 160)}`,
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
